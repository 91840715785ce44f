bin_PROGRAMS += crossface
crossface_SOURCES = core/cli/calibrate.c core/cli/client.c core/cli/client.h \
    core/cli/command.h core/cli/common.c core/cli/common.h core/cli/eval.c core/cli/eval.h \
    core/cli/eval_data.c core/cli/eval_field.c core/cli/eval_table.c core/cli/import.c \
    core/cli/inspect.c core/cli/main.c core/cli/methods.c core/cli/summary.c core/cli/summary.h \
    core/cli/synth.c core/cli/terminal.c core/cli/terminal.h core/cli/train.c core/cli/upload.c \
    core/cli/upload.h core/cli/provenance.c core/cli/provenance.h
crossface_LDADD = libtrainer.a $(RUNTIME_LIBS) $(CLI_LIBS)
C_TESTS += tests/cli/default_test tests/cli/eval_test tests/cli/import_test \
    tests/cli/train_test
libtestsupport_a_SOURCES += tests/cli/program.c tests/cli/program.h
