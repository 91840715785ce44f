libtrainer_a_SOURCES += core/synthetic/canvas.c core/synthetic/canvas.h \
    core/synthetic/person.c core/synthetic/person.h core/synthetic/portrait.c \
    core/synthetic/set.c core/synthetic/synthetic.h
C_TESTS += tests/synthetic/synthetic_test
