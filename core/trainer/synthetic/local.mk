libtrainer_a_SOURCES += core/trainer/synthetic/canvas.c core/trainer/synthetic/canvas.h \
    core/trainer/synthetic/person.c core/trainer/synthetic/person.h \
    core/trainer/synthetic/portrait.c core/trainer/synthetic/set.c \
    core/trainer/synthetic/synthetic.h
C_TESTS += tests/synthetic/synthetic_test
