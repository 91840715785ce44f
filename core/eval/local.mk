libtrainer_a_SOURCES += core/eval/metrics.c core/eval/metrics.h core/eval/rates.c \
    core/eval/scores.c core/eval/scores.h
