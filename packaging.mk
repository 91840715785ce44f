# What is installed and distributed beside the two programs.
EXTRA_DIST += setup scripts .ci .clang-format .clang-tidy pyproject.toml tests/requirements.txt

bin_SCRIPTS = crossface-get-weights
CLEANFILES += crossface-get-weights
crossface-get-weights: scripts/crossface-get-weights Makefile
	$(AM_V_GEN)sed 's|^system_folder=.*|system_folder=$(pkgdatadir)/weights|' $< >$@ && chmod +x $@

# An ONNX Runtime from outside the distribution is installed as a private copy. The programs find
# it there or, before installation, through a link beside them: they never name the checkout.
if HAVE_PRIVATE_ONNXRUNTIME
ONNXRUNTIME_RPATH = -Wl,-rpath,$(PRIVATE_ONNXRUNTIME)
$(bin_PROGRAMS): ONNXRUNTIME_RPATH = -Wl,-rpath,'$$ORIGIN/.onnxruntime:$(pkglibdir)'
$(bin_PROGRAMS): | .onnxruntime
CLEANFILES += .onnxruntime
.onnxruntime:
	$(AM_V_GEN)ln -sfn $(PRIVATE_ONNXRUNTIME) $@

# conda-forge's build brings the C++ runtime that it needs.
PRIVATE_FILES = $(wildcard $(addprefix $(PRIVATE_ONNXRUNTIME)/, \
    libonnxruntime.so.1 libonnxruntime_providers_*.so libstdc++.so.6 libgcc_s.so.1))
install-exec-local:
	$(MKDIR_P) '$(DESTDIR)$(pkglibdir)'
	$(INSTALL_DATA) $(PRIVATE_FILES) '$(DESTDIR)$(pkglibdir)'
uninstall-local:
	rm -f $(addprefix '$(DESTDIR)$(pkglibdir)'/,$(notdir $(PRIVATE_FILES)))
endif
AM_DISTCHECK_CONFIGURE_FLAGS = $(if $(PRIVATE_ONNXRUNTIME),--with-onnxruntime=$(PRIVATE_ONNXRUNTIME)/..)

SCRIPT_TESTS += tests/setup/get_weights_test.py
EXTRA_DIST += tests/setup/get_weights_test.py

# For .ci/lint.
.PHONY: generated-sources print-cppflags
generated-sources: $(BUILT_SOURCES)
print-cppflags:
	$(info $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(CPPFLAGS))
