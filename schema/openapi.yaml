openapi: 3.0.3
info: {title: Crossface, version: set by the build}
paths: {}
