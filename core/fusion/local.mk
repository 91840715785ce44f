libtrainer_a_SOURCES += core/fusion/aliases.c core/fusion/aliases.h \
    core/fusion/choice.c core/fusion/choice.h \
    core/fusion/estimate.c core/fusion/estimate.h core/fusion/evidence.c core/fusion/evidence.h \
    core/fusion/fusion.c core/fusion/gauge.c core/fusion/gauge.h \
    core/fusion/whitening.c core/fusion/whitening.h
C_TESTS += tests/fusion/accuracy_test tests/fusion/fusion_test
