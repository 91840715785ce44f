libserver_a_SOURCES += \
    server/gallery/audit.c server/gallery/audit.h \
    server/gallery/audit_queue.c server/gallery/audit_queue.h \
    server/gallery/background.c server/gallery/background.h \
    server/gallery/cohort.c server/gallery/cohort.h \
    server/gallery/condition.c server/gallery/condition.h \
    server/gallery/crop.c server/gallery/crop.h \
    server/gallery/duplicate_finder.c server/gallery/duplicate_finder.h \
    server/gallery/duplicate_job.c server/gallery/duplicate_job.h \
    server/gallery/duplicate_pairs.c server/gallery/duplicate_pairs.h \
    server/gallery/duplicates.c server/gallery/duplicates.h \
    server/gallery/engine.c server/gallery/engine.h \
    server/gallery/export.c server/gallery/export.h \
    server/gallery/field_summary.c server/gallery/field_summary.h \
    server/gallery/filter.c server/gallery/filter.h \
    server/gallery/follower.c server/gallery/follower.h \
    server/gallery/galleries.c server/gallery/galleries.h \
    server/gallery/gallery_index.c server/gallery/gallery_index.h \
    server/gallery/index_update.c server/gallery/index_update.h \
    server/gallery/keys.c server/gallery/keys.h \
    server/gallery/maintenance.c server/gallery/maintenance.h \
    server/gallery/metadata.c server/gallery/metadata.h \
    server/gallery/model_choice.c server/gallery/model_choice.h \
    server/gallery/next_model.c server/gallery/next_model.h \
    server/gallery/records.c server/gallery/records.h \
    server/gallery/reembed.c server/gallery/reembed.h \
    server/gallery/reembedder.c server/gallery/reembedder.h \
    server/gallery/search.c server/gallery/search.h \
    server/gallery/service.c server/gallery/service.h \
    server/gallery/subject_set.c server/gallery/subject_set.h \
    server/gallery/subjects.c server/gallery/subjects.h \
    server/gallery/switch.c server/gallery/switch.h \
    server/gallery/vectors.c server/gallery/vectors.h \
    server/gallery/view.c server/gallery/view.h

libtestsupport_a_SOURCES += tests/gallery/fixture.c tests/gallery/fixture.h
C_TESTS += tests/gallery/backup_test tests/gallery/cluster_test tests/gallery/crop_real_test \
    tests/gallery/crop_test tests/gallery/daemons_test tests/gallery/fault_test \
    tests/gallery/people_test tests/gallery/search_test tests/gallery/sqlite_test \
    tests/gallery/switch_test tests/gallery/audit_test tests/gallery/export_test \
    tests/gallery/full_disk_test tests/gallery/link_test
THREAD_TESTS += tests/gallery/backup_test tests/gallery/search_test tests/gallery/switch_test
C_TESTS += tests/gallery/duplicates_test
THREAD_TESTS += tests/gallery/duplicates_test

SCRIPT_TESTS += tests/gallery/random_test.py
EXTRA_DIST += tests/gallery/gallery_model.py
RANDOM_SECONDS = 3600
.PHONY: check-random
check-random: all
	$(AM_TESTS_ENVIRONMENT) RANDOM_SECONDS=$(RANDOM_SECONDS) RANDOM_SEED=$${RANDOM_SEED:-$$$$} \
	    $(PY_LOG_COMPILER) $(top_srcdir)/tests/gallery/random_test.py

EXTRA_PROGRAMS += tests/gallery/measure
CLEANFILES += tests/gallery/measure
.PHONY: bench-storage
bench-storage: all
	@$(MAKE) $(AM_MAKEFLAGS) tests/gallery/measure
	@TEST_SOURCE_DIR='$(abs_top_srcdir)' CK_VERBOSITY=minimal tests/gallery/measure
