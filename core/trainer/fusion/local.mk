libtrainer_a_SOURCES += core/trainer/fusion/aliases.c core/trainer/fusion/aliases.h \
    core/trainer/fusion/branch.c core/trainer/fusion/branch.h core/trainer/fusion/estimate.c \
    core/trainer/fusion/estimate.h core/trainer/fusion/fusion.c core/trainer/fusion/linear.c \
    core/trainer/fusion/linear.h core/trainer/fusion/pair_scores.c \
    core/trainer/fusion/pair_scores.h core/trainer/fusion/pairing.c core/trainer/fusion/pairing.h \
    core/trainer/fusion/tuning_pairs.c core/trainer/fusion/tuning_pairs.h \
    core/trainer/fusion/whitening.c core/trainer/fusion/whitening.h
C_TESTS += tests/fusion/accuracy_test tests/fusion/fusion_test
SCRIPT_TESTS += tests/setup/research_sets_test.py
