libtrainer_a_SOURCES += core/learn/held_out.h core/learn/samples.c core/learn/samples.h \
    core/learn/train.h
