libtrainer_a_SOURCES += core/eval/breakdown.c core/eval/breakdown.h \
    core/eval/experiment.c core/eval/experiment.h core/eval/figure.c \
    core/eval/figure.h core/eval/metrics.c core/eval/metrics.h core/eval/page.c core/eval/page.h \
    core/eval/page_charts.c core/eval/page_pictures.c core/eval/plot.c core/eval/plot.h \
    core/eval/protocol.c core/eval/protocol.h core/eval/rates.c core/eval/report.h \
    core/eval/report_json.c core/eval/result.c core/eval/result.h core/eval/score_file.c \
    core/eval/score_file.h core/eval/scores.c core/eval/scores.h core/eval/site.c \
    core/eval/site.h core/eval/traced.c core/eval/traced.h core/eval/trial.c core/eval/trial.h \
    core/eval/verdicts.c core/eval/verdicts.h
C_TESTS += tests/eval/metrics_test tests/eval/protocol_test
