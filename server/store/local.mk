libserver_a_SOURCES += \
    server/store/audit.c server/store/audit.h \
    server/store/backup.c server/store/backup.h \
    server/store/catalog.c server/store/catalog.h \
    server/store/changes.c server/store/changes.h \
    server/store/copy.c server/store/copy.h \
    server/store/db.c server/store/db.h \
    server/store/driver.h \
    server/store/erase.c server/store/erase.h \
    server/store/erasure_log.c server/store/erasure_log.h \
    server/store/pending.c server/store/pending.h \
    server/store/postgres.c server/store/postgres.h \
    server/store/postgres_session.c \
    server/store/preview.c server/store/preview.h \
    server/store/receipts.c server/store/receipts.h \
    server/store/replay.c server/store/replay.h \
    server/store/reserve.c server/store/reserve.h \
    server/store/restore.c server/store/restore.h \
    server/store/rows.c server/store/rows.h \
    server/store/schema.c server/store/schema.h \
    server/store/sqlite.c server/store/sqlite.h \
    server/store/sqlite_blank.c \
    server/store/statement.h \
    server/store/store.c server/store/store.h \
    server/store/subjects.c server/store/subjects.h \
    server/store/templates.c server/store/templates.h \
    server/store/terms.c server/store/terms.h \
    server/store/txn.c server/store/txn.h \
    server/store/vectors.c server/store/vectors.h \
    server/store/writer.c server/store/writer.h

# In order. Each becomes one C string.
MIGRATIONS = schema/001-initial.sql schema/002-aliases-and-receipts.sql schema/003-door-rules.sql \
    schema/004-rates-and-liveness.sql
EXTRA_DIST += $(MIGRATIONS)
BUILT_SOURCES += server/store/migrations.inc
CLEANFILES += server/store/migrations.inc
server/store/schema.$(OBJEXT): server/store/migrations.inc
server/store/migrations.inc: $(MIGRATIONS) server/store/local.mk
	$(AM_V_GEN)$(MKDIR_P) server/store && for file in $(MIGRATIONS); do \
	    sed -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n"/' "$(srcdir)/$$file" && echo , || exit; done > $@.tmp && \
	    mv $@.tmp $@
