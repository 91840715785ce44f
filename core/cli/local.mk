bin_PROGRAMS += crossface
crossface_SOURCES = core/cli/calibrate.c core/cli/client.c core/cli/client.h \
    core/cli/command.h core/cli/eval.c core/cli/eval_data.c core/cli/eval_data.h \
    core/cli/eval_systems.c core/cli/eval_systems.h core/cli/eval_table.c core/cli/eval_table.h \
    core/cli/import.c core/cli/inspect.c core/cli/main.c core/cli/measure.c core/cli/measure.h \
    core/cli/methods.c core/cli/options.c core/cli/options.h core/cli/output.c core/cli/output.h \
    core/cli/provenance.c core/cli/provenance.h core/cli/summary.c core/cli/summary.h \
    core/cli/synth.c core/cli/terminal.c core/cli/terminal.h core/cli/train.c core/cli/upload.c \
    core/cli/upload.h
crossface_LDADD = libtrainer.a $(RUNTIME_LIBS) $(CLI_LIBS)
C_TESTS += tests/cli/default_test tests/cli/eval_test tests/cli/import_test \
    tests/cli/train_test
libtestsupport_a_SOURCES += tests/cli/program.c tests/cli/program.h
