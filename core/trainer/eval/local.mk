libtrainer_a_SOURCES += core/trainer/eval/breakdown.c core/trainer/eval/breakdown.h \
    core/trainer/eval/decisions.c core/trainer/eval/decisions.h core/trainer/eval/experiment.c \
    core/trainer/eval/experiment.h core/trainer/eval/figure.c core/trainer/eval/figure.h \
    core/trainer/eval/metrics.c core/trainer/eval/metrics.h core/trainer/eval/page.c \
    core/trainer/eval/page.h core/trainer/eval/page_charts.c core/trainer/eval/page_charts.h \
    core/trainer/eval/page_pictures.c core/trainer/eval/page_pictures.h core/trainer/eval/plot.c \
    core/trainer/eval/plot.h core/trainer/eval/protocol.c core/trainer/eval/protocol.h \
    core/trainer/eval/rates.c \
    core/trainer/eval/report.h core/trainer/eval/report_html.c core/trainer/eval/report_json.c \
    core/trainer/eval/result.c core/trainer/eval/result.h core/trainer/eval/score_file.c \
    core/trainer/eval/score_file.h core/trainer/eval/scores.c core/trainer/eval/scores.h \
    core/trainer/eval/traced.c core/trainer/eval/traced.h core/trainer/eval/trial.c \
    core/trainer/eval/trial.h
C_TESTS += tests/eval/metrics_test tests/eval/protocol_test
