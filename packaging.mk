# What is installed and distributed beside the two programs.
EXTRA_DIST += setup scripts .ci .clang-format .clang-tidy pyproject.toml tests/requirements.txt

EXTRA_DIST += Containerfile .containerignore debian systemd/crossfaced.service.in
dist_man_MANS = man/crossface.1 man/crossface-get-weights.1 man/crossfaced.8
doc_DATA = schema/openapi.yaml $(wildcard $(srcdir)/*.md $(srcdir)/docs/*)
EXTRA_DIST += $(notdir $(wildcard $(srcdir)/*.md))

bin_SCRIPTS = crossface-get-weights
crossface-get-weights: scripts/crossface-get-weights Makefile
	$(AM_V_GEN)sed 's|^system_folder=.*|system_folder=$(pkgdatadir)/weights|' $< >$@ && chmod +x $@

systemdunitdir = $(prefix)/lib/systemd/system
sysusersdir = $(prefix)/lib/sysusers.d
systemdunit_DATA = crossfaced.service
dist_sysusers_DATA = systemd/crossface.conf
crossfaced.service: systemd/crossfaced.service.in Makefile
	$(AM_V_GEN)sed 's|[@]bindir@|$(bindir)|; s|[@]sysconfdir@|$(sysconfdir)|' $< >$@

# The operator's configuration is neither overwritten nor, once edited, uninstalled.
CONFIGURATION = '$(DESTDIR)$(sysconfdir)/crossface/crossfaced.conf'
noinst_DATA = crossfaced.conf
crossfaced.conf: etc/crossfaced.conf
	$(AM_V_GEN)sed 's|^#db =$$|db = /var/lib/crossface/crossface.db|' $< >$@
install-data-local: crossfaced.conf
	$(MKDIR_P) '$(DESTDIR)$(sysconfdir)/crossface'
	test -e $(CONFIGURATION) || $(INSTALL_DATA) $< $(CONFIGURATION)
uninstall-local: crossfaced.conf
	if cmp -s $< $(CONFIGURATION); then rm $(CONFIGURATION); fi
	rm -f $(addprefix '$(DESTDIR)$(pkglibdir)'/,$(notdir $(PRIVATE_FILES)))
	rm -rf '$(DESTDIR)$(docdir)/openvino'
CLEANFILES += crossface-get-weights crossfaced.conf crossfaced.service

# An OpenVINO from outside the distribution is installed as a private copy. The programs find
# it there or, before installation, through a link beside them: they never name the checkout.
if HAVE_PRIVATE_OPENVINO
OPENVINO_RPATH = -Wl,-rpath,$(PRIVATE_OPENVINO)
$(bin_PROGRAMS): OPENVINO_RPATH = -Wl,-rpath,'$$ORIGIN/.openvino:$(pkglibdir)'
$(bin_PROGRAMS): | .openvino
CLEANFILES += .openvino
.openvino:
	$(AM_V_GEN)ln -sfn $(PRIVATE_OPENVINO) $@

PRIVATE_FILES = $(wildcard $(PRIVATE_OPENVINO)/*.so.* $(PRIVATE_OPENVINO)/*_plugin.so)
PRIVATE_LICENCES = $(wildcard $(addprefix $(PRIVATE_OPENVINO)/../licenses/,LICENSE licensing/*))
install-exec-local:
	$(MKDIR_P) '$(DESTDIR)$(pkglibdir)' '$(DESTDIR)$(docdir)/openvino'
	$(INSTALL_DATA) $(PRIVATE_FILES) '$(DESTDIR)$(pkglibdir)'
	$(if $(PRIVATE_LICENCES),$(INSTALL_DATA) $(PRIVATE_LICENCES) '$(DESTDIR)$(docdir)/openvino')
endif
AM_DISTCHECK_CONFIGURE_FLAGS = $(if $(PRIVATE_OPENVINO),--with-openvino=$(PRIVATE_OPENVINO)/..)

SCRIPT_TESTS += tests/setup/get_weights_test.py tests/setup/manual_test.py tests/setup/run_test.py \
    tests/setup/service_test.py tests/upgrade/upgrade_test.py
EXTRA_DIST += tests/support/own_network.py tests/upgrade/0.1.0.tar.xz tests/upgrade/make_fixtures.py \
    tests/upgrade/0.2.0.tar.xz tests/upgrade/record.py

# For .ci/lint.
.PHONY: generated-sources print-cppflags
generated-sources: $(BUILT_SOURCES)
print-cppflags:
	$(info $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(CPPFLAGS))
