libserver_a_SOURCES += server/gallery/audit.h server/gallery/crop.h server/gallery/galleries.h \
    server/gallery/keys.h server/gallery/records.h server/gallery/search.h \
    server/gallery/service.h server/gallery/subjects.h server/gallery/switch.h
