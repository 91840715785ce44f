# The optional libraries that find faces and run networks. Each is used if it is found; asking for
# one that is missing is an error.

AC_ARG_WITH([onnxruntime],
    [AS_HELP_STRING([--with-onnxruntime@<:@=DIR@:>@],
        [find faces and run networks with ONNX Runtime, from pkg-config or unpacked in DIR])],
    [], [with_onnxruntime=auto])
have_onnxruntime=no
AS_CASE([$with_onnxruntime],
    [no], [],
    [yes|auto], [
        PKG_CHECK_MODULES([ONNXRUNTIME], [libonnxruntime >= 1.16], [have_onnxruntime=yes], [:])
        ONNXRUNTIME_CFLAGS=`echo " $ONNXRUNTIME_CFLAGS" | sed 's/ -I/ -isystem /g'`],
    [
        AS_CASE([$with_onnxruntime], [/*], [], [with_onnxruntime=$PWD/$with_onnxruntime])
        # Microsoft's archive, a CMake install and conda-forge each put the header elsewhere.
        for folder in include include/onnxruntime include/onnxruntime/core/session; do
            AS_IF([test -f "$with_onnxruntime/$folder/onnxruntime_c_api.h"], [
                have_onnxruntime=yes
                ONNXRUNTIME_CFLAGS="-isystem $with_onnxruntime/$folder"
                ONNXRUNTIME_LIBS="-L$with_onnxruntime/lib -lonnxruntime"])
        done])
AS_CASE([$have_onnxruntime:$with_onnxruntime],
    [yes:*], [AC_DEFINE([HAVE_ONNXRUNTIME], [1], [ONNX Runtime is available.])],
    [no:no|no:auto], [],
    [AC_MSG_ERROR([ONNX Runtime was not found (--with-onnxruntime=$with_onnxruntime)])])

AC_ARG_WITH([dlib], [AS_HELP_STRING([--without-dlib], [leave out the dlib face detector])],
    [], [with_dlib=auto])
have_dlib=no
AS_IF([test "$with_dlib" != no], [PKG_CHECK_MODULES([DLIB], [dlib-1], [have_dlib=yes], [:])])
AS_CASE([$have_dlib:$with_dlib],
    [yes:*], [
        AC_DEFINE([HAVE_DLIB], [1], [dlib is available.])
        # Its own list names a second BLAS, which the shared library does not need from us.
        DLIB_LIBS="`$PKG_CONFIG --libs-only-L dlib-1` -ldlib -lstdc++"],
    [no:yes], [AC_MSG_ERROR([dlib was not found])])
AM_CONDITIONAL([DLIB], [test "$have_dlib" = yes])

AC_MSG_NOTICE([ONNX Runtime: $have_onnxruntime; dlib: $have_dlib])
