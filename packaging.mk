# For .ci/lint.
.PHONY: generated-sources print-cppflags
generated-sources: $(BUILT_SOURCES)
print-cppflags:
	$(info $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(CPPFLAGS))
