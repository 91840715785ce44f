AC_INIT([Crossface], [0.3.0], [], [crossface])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# Autoconf sweeps up core dumps with `rm -f core`, which fails on the folder of that name.
rm() {
    for argument; do
        shift
        test "$argument" = core || set -- "$@" "$argument"
    done
    command rm "$@"
}

: "${CFLAGS=-O3 -g}"
AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([CORE],
    [glib-2.0 libsodium libcjson openblas lapacke libturbojpeg libjpeg libexif libpng libdeflate])
PKG_CHECK_MODULES([LOADER], [vips >= 8.12 libtiff-4])
PKG_CHECK_MODULES([SECCOMP], [libseccomp])
PKG_CHECK_MODULES([CLI], [libcurl])
PKG_CHECK_MODULES([SERVER], [libmicrohttpd sqlite3 libpq libsystemd])
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([make check needs the check library])])
AC_CHECK_LIB([csv], [csv_parse], [CLI_LIBS="$CLI_LIBS -lcsv"], [AC_MSG_ERROR([libcsv is missing])])

m4_include([m4/networks.m4])
AS_CASE([$with_openvino], [/*], [AC_SUBST([PRIVATE_OPENVINO], [$with_openvino/lib])])
AM_CONDITIONAL([HAVE_PRIVATE_OPENVINO], [test -n "$PRIVATE_OPENVINO"])

AC_ARG_VAR([PYTHON], [a Python 3 with the yaml module, which embeds the console and API description])
AC_CACHE_CHECK([for Python with the yaml module], [ac_cv_path_PYTHON],
    [AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
        [$ac_path_PYTHON -c 'import yaml' 2>/dev/null &&
            ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:],
        [AC_MSG_ERROR([python3-yaml is missing])], [/usr/bin:$PATH])])
PYTHON=$ac_cv_path_PYTHON

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
