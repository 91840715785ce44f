libtrainer_a_SOURCES += core/fusion/aliases.c core/fusion/aliases.h core/fusion/branch.c \
    core/fusion/branch.h core/fusion/branch_pictures.c core/fusion/branch_pictures.h \
    core/fusion/estimate.c \
    core/fusion/estimate.h core/fusion/evidence.c core/fusion/evidence.h core/fusion/fusion.c \
    core/fusion/linear.c core/fusion/linear.h core/fusion/pairing.c core/fusion/pairing.h \
    core/fusion/whitening.c core/fusion/whitening.h
C_TESTS += tests/fusion/accuracy_test tests/fusion/fusion_test
SCRIPT_TESTS += tests/setup/research_sets_test.py
