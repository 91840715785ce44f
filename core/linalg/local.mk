libcrossface_a_SOURCES += core/linalg/algebra.c core/linalg/algebra.h core/linalg/lasso.c \
    core/linalg/lasso.h core/linalg/matrix.c core/linalg/matrix.h core/linalg/symmetric.c \
    core/linalg/symmetric.h
C_TESTS += tests/linalg/algebra_test tests/linalg/lasso_test
