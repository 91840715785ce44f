bin_PROGRAMS += crossface
crossface_SOURCES = core/cli/command.h core/cli/main.c core/cli/synth.c core/cli/terminal.c \
    core/cli/terminal.h
crossface_LDADD = libtrainer.a $(RUNTIME_LIBS) $(CLI_LIBS)
