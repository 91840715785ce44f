libcrossface_a_SOURCES += core/runtime/linalg/algebra.c core/runtime/linalg/algebra.h \
    core/runtime/linalg/lasso.c core/runtime/linalg/lasso.h core/runtime/linalg/matrix.c \
    core/runtime/linalg/matrix.h core/runtime/linalg/symmetric.c core/runtime/linalg/symmetric.h
C_TESTS += tests/linalg/algebra_test tests/linalg/lasso_test
