libtrainer_a_SOURCES += core/learn/cca.c core/learn/cdfe.c core/learn/csr.c core/learn/dsr.c \
    core/learn/graph.c core/learn/graph.h core/learn/grid.c core/learn/grid.h \
    core/learn/held_out.c core/learn/held_out.h core/learn/lda.c core/learn/learner.c \
    core/learn/learner.h core/learn/methods.c core/learn/regression.c core/learn/regression.h \
    core/learn/rtpp.c core/learn/samples.c core/learn/samples.h core/learn/subspace.c \
    core/learn/subspace.h core/learn/tensor.c core/learn/tensor.h core/learn/tensor_baselines.c \
    core/learn/train.c core/learn/train.h core/learn/validation.c core/learn/validation.h \
    core/learn/vector_baselines.c

libtestsupport_a_SOURCES += tests/learn/toy.c tests/learn/toy.h
C_TESTS += tests/learn/eigen_test tests/learn/regression_test tests/learn/samples_test \
    tests/learn/train_test
