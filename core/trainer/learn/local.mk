libtrainer_a_SOURCES += core/trainer/learn/cca.c core/trainer/learn/cdfe.c \
    core/trainer/learn/cross_validation.c core/trainer/learn/cross_validation.h \
    core/trainer/learn/csr.c core/trainer/learn/dsr.c core/trainer/learn/fitting.c \
    core/trainer/learn/fitting.h core/trainer/learn/graph.c core/trainer/learn/graph.h \
    core/trainer/learn/grid.c core/trainer/learn/grid.h core/trainer/learn/held_out.c \
    core/trainer/learn/held_out.h core/trainer/learn/lda.c core/trainer/learn/learner.c \
    core/trainer/learn/learner.h core/trainer/learn/method.h core/trainer/learn/methods.c \
    core/trainer/learn/methods.h core/trainer/learn/model_selection.c \
    core/trainer/learn/model_selection.h core/trainer/learn/regression.c \
    core/trainer/learn/regression.h core/trainer/learn/rtpp.c core/trainer/learn/samples.c \
    core/trainer/learn/samples.h core/trainer/learn/subspace.c core/trainer/learn/subspace.h \
    core/trainer/learn/tensor.c core/trainer/learn/tensor.h core/trainer/learn/tensor_baselines.c \
    core/trainer/learn/train.c core/trainer/learn/train.h core/trainer/learn/vector_baselines.c

libtestsupport_a_SOURCES += tests/learn/toy.c tests/learn/toy.h
libtrainer_a_SOURCES += core/trainer/learn/describe.c core/trainer/learn/describe.h
C_TESTS += tests/learn/eigen_test tests/learn/regression_test tests/learn/samples_test \
    tests/learn/train_test
