# The optional libraries that find faces and run networks.
AC_ARG_WITH([onnxruntime], [AS_HELP_STRING([--with-onnxruntime=DIR], [ONNX Runtime's prefix])])
AS_CASE([$with_onnxruntime], [/*], [
    ONNXRUNTIME_CFLAGS="-isystem $with_onnxruntime/include/onnxruntime/core/session"
    ONNXRUNTIME_LIBS="-L$with_onnxruntime/lib -Wl,-rpath,$with_onnxruntime/lib -lonnxruntime"
    AC_DEFINE([HAVE_ONNXRUNTIME], [1], [ONNX Runtime is available.])])
AC_SUBST([ONNXRUNTIME_CFLAGS])
AC_SUBST([ONNXRUNTIME_LIBS])
