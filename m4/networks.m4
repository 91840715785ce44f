# The optional libraries that find faces and run networks. Each is used if it is found; asking for
# one that is missing is an error.

AC_ARG_WITH([openvino],
    [AS_HELP_STRING([--with-openvino@<:@=DIR@:>@],
        [find faces and run networks with OpenVINO, from pkg-config or from DIR/include and DIR/lib])],
    [], [with_openvino=auto])
have_openvino=no
AS_CASE([$with_openvino],
    [no], [],
    [yes|auto], [
        PKG_CHECK_MODULES([OPENVINO], [openvino >= 2026.5], [have_openvino=yes], [:])
        OPENVINO_CFLAGS=`echo " $OPENVINO_CFLAGS" | sed 's/ -I/ -isystem /g'`],
    [
        AS_CASE([$with_openvino], [/*], [], [with_openvino=$PWD/$with_openvino])
        AS_IF([test -f "$with_openvino/include/openvino/c/openvino.h"], [
            have_openvino=yes
            OPENVINO_CFLAGS="-isystem $with_openvino/include"
            OPENVINO_LIBS="-L$with_openvino/lib -Wl,-rpath-link,$with_openvino/lib -lopenvino_c"])])
AS_CASE([$have_openvino:$with_openvino],
    [yes:*], [AC_DEFINE([HAVE_OPENVINO], [1], [OpenVINO is available.])],
    [no:no|no:auto], [],
    [AC_MSG_ERROR([OpenVINO was not found (--with-openvino=$with_openvino)])])
AM_CONDITIONAL([OPENVINO], [test "$have_openvino" = yes])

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

AC_MSG_NOTICE([OpenVINO: $have_openvino; dlib: $have_dlib])
