# The build serves this as /openapi.json, with its aliases resolved. tests/description checks it
# against the daemon's route table and error catalogue.
openapi: 3.0.3
info:
  title: Crossface
  version: set by the build
  license: {name: Apache-2.0}
  description: |
    Matches faces across modalities: a sketch or a near-infrared frame against a gallery of photos.

    **Parameters** come in the query, as form fields or as members of a JSON object, each in one
    place only. An unknown one is refused. In a query or form, objects are written as JSON text.

    **Pictures** (JPEG, PNG, HEIC, AVIF, WebP, TIFF, JPEG 2000, PDF, BMP, GIF or PNM) are the raw
    body or a multipart part, or base64 (bare or a `data:` URI) in any of those, in JSON or in a
    URL-encoded form. A multi-band model takes
    `image.BAND` for each band that `/model` lists. Coordinates are pixels of the upright picture at
    full size.

    **Scopes.** An operation's `x-scope` is the least that its key needs, in the order `decide`,
    `monitor`, `search`, `enroll`, `admin`; but `monitor` gets no decisions. A `decide` key is told
    only `match`, its gallery, `modality`, `frames`, `liveness_test` and why a face is not shown to be
    live. It may not send a parameter whose own `x-scope` is higher, nor another `modality` than the
    key's own, if it has one.

    **CompreFace's API** is served under `/api/v1/`, and is not described here.

    | Limit | Value | Setting |
    |---|---|---|
    | Body with pictures | 64 MiB | `max_body` |
    | Picture | 120 megapixels | `max_pixels` |
    | Model file | 512 MiB | `memory_in_flight` |
    | Line of `/import` | 8 MiB | |
    | Any other body | 1 MiB | |
    | Name or id | 1,024 bytes of UTF-8 | |
    | Metadata | 65,536 bytes and 1,024 values | |
    | JSON | 32 levels and 4,096 values | |
    | Faces in a picture | the 64 largest | |
    | Frames in a request | 32 | |
    | Time for a request with pictures | 60 s | `request_seconds` |
    | Streams of events | 128 a daemon, and 64 a key | |
    | Galleries | 10,000, and 64 in a search | |
    | Filter | 32 conditions, and 1,024 values in a list | |
    | Requests a second | the key's `rate` | |
servers: [{url: /}]
security: [{key: []}]
tags:
  - {name: matching, description: "Enrol, identify and verify."}
  - {name: subjects, description: Enrolled people and their templates.}
  - {name: galleries, description: Named sets of subjects.}
  - {name: model, description: "The model in force, and changing it."}
  - {name: access, description: Keys and the audit trail.}
  - {name: service, description: The daemon itself.}

components:
  securitySchemes:
    key: {type: http, scheme: bearer}

  # Forms and JSON bodies take their members' schemas from these.
  parameters:
    modality: &q_modality
      name: modality
      in: query
      schema: &modality
        <<: &name {type: string, minLength: 1, maxLength: 1024}
        description: >-
          One that /model lists. Enrolment defaults to photo. With auto, or for a probe whose key
          has no default, it is told from the picture. A `decide` key's word does not count.
    gallery: &q_gallery
      name: gallery
      in: query
      schema: &gallery {<<: *name, description: "If absent, the key's only gallery, or else `default`."}
    galleries: &q_galleries
      name: galleries
      in: query
      schema: &galleries
        type: string
        description: >-
          Up to 64 names, between commas or as a JSON array, in place of `gallery`. They are searched
          as one gallery, so the false match rate and chances are those of the whole.
    template: &q_template
      name: template
      in: query
      schema: &template
        <<: *name
        x-scope: search
        description: A stored template's id, in place of a picture.
    template_gallery: &q_template_gallery
      name: template_gallery
      in: query
      schema: &template_gallery
        <<: *name
        x-scope: search
        description: The gallery that holds `template`; if absent, `gallery` or one of `galleries`.
    reference_template: &q_reference_template
      name: reference_template
      in: query
      schema: *template
    subject: &q_subject
      name: subject
      in: query
      schema: &subject {<<: *name, description: The subject's name.}
    eyes: &q_eyes
      name: eyes
      in: query
      schema: &eyes
        type: string
        x-scope: search
        description: x1,y1,x2,y2, the eye on the picture's left first. They replace the detector.
    frame_eyes: &q_frame_eyes
      name: frame_eyes
      in: query
      schema: &frame_eyes
        type: string
        maxLength: 1024
        x-scope: search
        description: >-
          As `eyes`, for each of several images in order, between semicolons. An empty entry leaves
          its image to the detector.
    face: &q_face
      name: face
      in: query
      schema: &face
        type: string
        enum: [largest, all]
        description: >-
          Which of several faces. A probe takes the largest anyway; enrolment and references must
          ask for it. Only /identify takes all.
    embedding: &q_embedding
      name: embedding
      in: query
      schema: &embedding
        type: string
        format: byte
        x-scope: search
        description: Little-endian float32 values, as /embed gives them, in place of a picture.
    model: &q_model
      name: model
      in: query
      schema: &model {<<: *name, description: The id of the model that made the embedding.}
    false_match_rate: &q_false_match_rate
      name: false_match_rate
      in: query
      schema: &false_match_rate
        type: number
        minimum: 1.0e-12
        maximum: 0.5
        x-scope: search
        description: >-
          The chance that a stranger matches. Unless the key or the daemon has another, 0.01 for a
          whole search and 0.001 for a verification.
    threshold: &q_threshold
      name: threshold
      in: query
      schema: &threshold
        type: number
        minimum: -1
        maximum: 1
        x-scope: search
        description: The least score that matches. It overrides the rate.
    liveness: &q_liveness
      name: liveness
      in: query
      schema: &liveness
        type: boolean
        x-scope: search
        description: Whether to say how live the face looks.
    top_k: &q_top_k
      name: top_k
      in: query
      schema: &top_k
        type: integer
        minimum: 1
        maximum: 10000
        x-scope: search
        description: >-
          How many candidates to return; 10 if absent. A reply whose candidates and their metadata
          would exceed 64 MiB is refused with `too_large`.
    filter: &q_filter
      name: filter
      in: query
      schema: &filter
        type: string
        x-scope: search
        description: >-
          Conditions on subjects' metadata, all of which must hold, such as
          {"site": "north", "age": {"gte": 18}}. The operators are eq, ne, in, gt, gte, lt, lte,
          exists and or_missing. Dots reach into objects. An array matches if any element does, and
          matches ne if none is equal. A field is missing if it is absent, null, "" or [], or, for a
          range, has no value of the bounds' type. It then passes only with "or_missing": true or
          "exists": false, or where it equals the value given.
    classifier: &q_classifier
      name: classifier
      in: query
      schema: &classifier
        type: string
        enum: [cosine, sparse]
        x-scope: search
        description: sparse ranks the nearest subjects again by sparse-representation residuals.
    reference_modality: &q_reference_modality
      name: reference_modality
      in: query
      schema: &reference_modality
        <<: *name
        description: The reference's; photo if absent.
        x-scope: search
    reference_eyes: &q_reference_eyes
      name: reference_eyes
      in: query
      schema: *eyes
    reference_embedding: &q_reference_embedding
      name: reference_embedding
      in: query
      schema: *embedding
    id: &q_id
      name: id
      in: query
      schema: &id
        <<: *name
        description: The template's id. Choosing it makes a retried enrolment harmless.
    derive_id: &q_derive_id
      name: derive_id
      in: query
      schema: &derive_id
        type: boolean
        description: >-
          Makes the id as `crossface import` does, from the subject, modality, eye points and
          picture. If the gallery has that template and no metadata is sent, the picture is not
          read, and the reply has the template's present subject and a null `face`.
    preview: &q_preview
      name: preview
      in: query
      schema:
        type: boolean
        description: Whether to add a JPEG of the face, for a client that cannot read the picture.
    metadata: &q_metadata
      name: metadata
      in: query
      schema: &metadata
        type: string
        description: A JSON object that is merged into the metadata; null removes a member.
    template_metadata: &q_template_metadata
      name: template_metadata
      in: query
      schema: &template_metadata {type: string, description: A JSON object for this template alone.}
    check_duplicate: &q_check_duplicate
      name: check_duplicate
      in: query
      schema: &check_duplicate
        type: boolean
        description: Whether to look for the face under another subject; true if absent.
    after: &q_after
      name: after
      in: query
      schema: {type: string, maxLength: 1024, description: The `next` of the page before.}
    limit: &q_limit
      name: limit
      in: query
      schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
    name_in_path: &p_name
      name: name
      in: path
      required: true
      schema: {<<: *name, description: "Percent-encoded, slashes too."}
    id_in_path: &p_id {name: id, in: path, required: true, schema: *name}
    gallery_in_path: &p_gallery {name: gallery, in: path, required: true, schema: *name}

  requestBodies:
    Detect:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [image]
            properties:
              image: &base64 {type: string, format: byte}
              modality: *modality
        multipart/form-data:
          schema:
            type: object
            required: [image]
            properties:
              image: &binary {type: string, format: binary}
              modality: *modality
        application/x-www-form-urlencoded:
          schema: {type: object, required: [image], properties: {image: *base64, modality: *modality}}
        application/octet-stream: &raw {schema: *binary}
    Embed:
      required: true
      content:
        application/json:
          schema:
            type: object
            properties: &embed_json
              <<:
                - &image_base64
                  {image: *base64, image.photo: *base64, image.nir: *base64, image.thermal: *base64}
                - &embed_fields {modality: *modality, face: *face, eyes: *eyes}
              eyes: &eyes_json
                {<<: *eyes, type: array, items: {type: number}, minItems: 4, maxItems: 4}
        multipart/form-data:
          schema:
            type: object
            properties:
              <<:
                - &image_parts
                  {image: *binary, image.photo: *binary, image.nir: *binary, image.thermal: *binary}
                - *embed_fields
        application/x-www-form-urlencoded:
          schema: {type: object, properties: {<<: [*image_base64, *embed_fields]}}
        application/octet-stream: *raw
    Identify:
      required: true
      content:
        application/json:
          schema:
            type: object
            properties:
              <<:
                - &frames_json
                  image: &passage
                    description: One picture, or the frames of a passage.
                    oneOf: [*base64, {type: array, items: *base64, minItems: 1, maxItems: 32}]
                - *embed_json
                - &identify_fields
                  <<:
                    - &sample_fields
                      {<<: *embed_fields, embedding: *embedding, model: *model, gallery: *gallery}
                    - &decision_fields
                      false_match_rate: *false_match_rate
                      threshold: *threshold
                      liveness: *liveness
                      frame_eyes: *frame_eyes
                      template: *template
                      template_gallery: *template_gallery
                  galleries: *galleries
                  top_k: *top_k
                  filter: *filter
                  classifier: *classifier
              filter: {<<: *filter, type: object}
              galleries: {type: array, items: *name, minItems: 1, maxItems: 64}
        multipart/form-data:
          schema:
            type: object
            properties:
              <<:
                - &frame_parts
                  image:
                    <<: *passage
                    oneOf: [*binary, {type: array, items: *binary, minItems: 1, maxItems: 32}]
                - *image_parts
                - *identify_fields
        application/x-www-form-urlencoded:
          schema: {type: object, properties: {<<: [*image_base64, *identify_fields]}}
        application/octet-stream: *raw
    Verify:
      required: true
      content:
        application/json:
          schema:
            type: object
            properties:
              <<:
                - *frames_json
                - *embed_json
                - &reference_base64
                  reference: &reference {<<: *base64, x-scope: search}
                  reference.photo: *reference
                  reference.nir: *reference
                  reference.thermal: *reference
                - &verify_fields
                  <<: [*sample_fields, *decision_fields]
                  subject: *subject
                  reference_modality: *reference_modality
                  reference_eyes: *eyes
                  reference_embedding: *embedding
                  reference_template: *template
              reference_eyes: *eyes_json
        multipart/form-data:
          schema:
            type: object
            properties:
              <<: [*frame_parts, *image_parts, *verify_fields]
              reference: &reference_part {<<: *binary, x-scope: search}
              reference.photo: *reference_part
              reference.nir: *reference_part
              reference.thermal: *reference_part
        application/x-www-form-urlencoded:
          schema:
            type: object
            properties: {<<: [*image_base64, *reference_base64, *verify_fields]}
        application/octet-stream: *raw
    Enroll:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [subject]
            properties:
              <<:
                - *embed_json
                - &enroll_fields
                  <<: *sample_fields
                  subject: *subject
                  id: *id
                  derive_id: *derive_id
                  metadata: *metadata
                  template_metadata: *template_metadata
                  check_duplicate: *check_duplicate
              metadata: &metadata_json {<<: *metadata, type: object}
              template_metadata: {<<: *template_metadata, type: object}
        multipart/form-data:
          schema:
            {type: object, required: [subject], properties: {<<: [*image_parts, *enroll_fields]}}
        application/x-www-form-urlencoded:
          schema:
            {type: object, required: [subject], properties: {<<: [*image_base64, *enroll_fields]}}
        application/octet-stream: *raw

  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message]
          properties:
            code:
              type: string
              description: Stable. Each status's description says what its codes mean.
              enum: [malformed_request, unknown_parameter, missing_parameter, invalid_parameter,
                     unknown_modality, missing_band, unauthorized, forbidden, not_found,
                     unknown_route, method_not_allowed, conflict, wrong_model, too_large,
                     unsupported_format, unsupported_encoding, bad_picture, no_face, several_faces,
                     poor_face, bad_model, rate_limited, internal, storage_failure, busy,
                     out_of_memory, unavailable, disk_full]
            message: {type: string, description: Names the field and the cause.}
    Metadata: {type: object, additionalProperties: true}
    Face:
      type: object
      required: [box, eyes, landmarks, from_eyes, confidence, quality]
      properties:
        box:
          <<: &four {type: array, items: &number {type: number}, minItems: 4, maxItems: 4}
          description: x, y, width, height.
        eyes: {<<: *four, description: "x1, y1, x2, y2."}
        landmarks:
          type: array
          description: The eyes, the nose and the corners of the mouth.
          items: {type: array, items: *number, minItems: 2, maxItems: 2}
        from_eyes: {type: boolean, description: Whether the request gave the eye points.}
        confidence: *number
        quality:
          type: object
          required: [size, sharpness, yaw, roll]
          properties:
            size: {type: number, description: The face's width in pixels.}
            sharpness: {type: number, description: "0 for a smear, towards 1 when crisp."}
            yaw: &degrees {type: number, description: Degrees.}
            roll: *degrees
    Candidate:
      type: object
      required: [subject, gallery, score, template, modality, metadata]
      properties:
        subject: &text {type: string}
        gallery: *text
        score: {type: number, description: The cosine with the subject's best template.}
        false_match_chance: &chance
          type: number
          nullable: true
          description: >-
            How likely a stranger is to stand out this much against any of the templates compared.
            Null where `reason` says that nothing can match.
        residual: {type: number, description: With the sparse classifier; lower is better.}
        template: {type: string, description: The id of that template.}
        modality: *text
        metadata: &metadata_reply {$ref: "#/components/schemas/Metadata"}
    Answer:
      type: object
      required: [match]
      properties: &answer
        <<: &decision
          threshold:
            type: number
            nullable: true
            description: The cosine that the first candidate, or `score`, needed. Null with `reason`.
          false_match_rate: {type: number, nullable: true, description: Null if a threshold was sent.}
          extrapolated: {type: boolean, description: The rate is below what the data can show.}
          reason:
            type: string
            description: Why nothing can match. A `decide` key gets only those about liveness.
          modality: {type: string, description: What the probe was taken for.}
          frames: {type: integer, description: "Of several that were sent, how many counted."}
          liveness_test:
            type: string
            nullable: true
            description: >-
              If the key needs a live face, or `liveness` was asked for: the test that was made. It is
              texture in colour and turn by night, and null if none was made.
          liveness:
            type: object
            description: If it was asked for.
            required: [score, reason]
            properties:
              score: {type: number, nullable: true, description: Live from 0.5; null if not judged.}
              reason: {type: string, nullable: true, description: Why it is not shown to be live.}
          face: &face_reply
            description: Null for an embedding or a template.
            nullable: true
            allOf: [&face_ref {$ref: "#/components/schemas/Face"}]
        match: {type: string, nullable: true, description: The subject who passes the threshold.}
        match_gallery: {type: string, nullable: true, description: "With `galleries`, the match's."}
        searched: {type: integer, description: How many templates passed the filter.}
        gallery_size: {type: integer, description: "Subjects in the galleries, within the key's filter."}
        subjects_searched: {type: integer, description: How many of them passed the filter.}
        left_out_missing:
          type: integer
          description: How many more would pass if every condition had or_missing.
        candidates:
          type: array
          description: One for each subject, by falling score, but with the match first.
          items: {$ref: "#/components/schemas/Candidate"}
    Identification:
      type: object
      required: [match]
      properties:
        <<: *answer
        faces:
          type: array
          description: With face=all, an answer for each face, largest first.
          items: {$ref: "#/components/schemas/Answer"}
        faces_left_out: &faces_left_out
          type: boolean
          description: Whether the picture shows more faces than `faces` holds; the largest are kept.
    Verification:
      type: object
      required: [match]
      properties:
        <<: *decision
        match: &flag {type: boolean}
        score: {type: number, description: The cosine.}
        false_match_chance: *chance
        reference_face: *face_reply
    Enrolment:
      type: object
      required: [id, subject, gallery, modality, repeated, duplicate_of, face]
      properties:
        id: *text
        subject: *text
        gallery: *text
        modality: *text
        repeated: {type: boolean, description: This id already held the same enrolment.}
        duplicate_of:
          type: object
          nullable: true
          description: Another subject whom the face matches.
          required: [subject, score]
          properties: {subject: *text, score: *number, false_match_chance: *chance}
        face: *face_reply
    Detection:
      type: object
      required: [width, height, faces]
      properties:
        width: &count {type: integer}
        height: *count
        faces: {type: array, description: Largest first., items: *face_ref}
        faces_left_out: *faces_left_out
    Embedding:
      type: object
      required: [model, modality, embedding, face]
      properties:
        model: *text
        modality: *text
        embedding: *base64
        face: *face_ref
        preview:
          type: object
          required: [image, eyes]
          properties: {image: *base64, eyes: {<<: *four, description: In the preview's pixels.}}
    Layout:
      type: object
      required: [pictures]
      properties:
        pictures:
          type: array
          items:
            type: object
            required: [path, subject, modality]
            properties: {path: *text, subject: *text, modality: *text}
    Template:
      type: object
      required: [id, subject, modality, metadata, created, has_crop]
      properties:
        id: *text
        subject: *text
        modality: *text
        metadata: *metadata_reply
        created: &time {type: string, format: date-time}
        has_crop: *flag
    TemplatePage:
      type: object
      required: [templates, next]
      properties:
        templates: &templates {type: array, items: {$ref: "#/components/schemas/Template"}}
        next: &next {type: string, nullable: true, description: "Send it as `after`; null at the end."}
    SubjectSummary:
      type: object
      required: [subject, metadata, created, template_count]
      properties: &subject_summary
        {subject: *text, metadata: *metadata_reply, created: *time, template_count: *count}
    Subject:
      type: object
      required: [subject, metadata, created, template_count, templates]
      properties:
        <<: *subject_summary
        templates: {<<: *templates, description: "The first 1,000; /templates pages through more."}
    SubjectPage:
      type: object
      required: [subjects, next]
      properties:
        subjects: {type: array, items: {$ref: "#/components/schemas/SubjectSummary"}}
        next: *next
    Duplicate:
      type: object
      description: Each array has the template that was enrolled earlier first.
      required: [subjects, score, false_match_chance, templates, modalities, has_crop, metadata]
      properties:
        subjects: &two_texts {type: array, minItems: 2, maxItems: 2, items: *text}
        score: {type: number, description: The cosine of the two templates.}
        false_match_chance:
          type: number
          description: How likely a stranger is to stand out as much in a search of this gallery.
        templates: *two_texts
        modalities: *two_texts
        has_crop: {type: array, minItems: 2, maxItems: 2, items: *flag}
        metadata: {type: array, minItems: 2, maxItems: 2, items: {type: object}}
    DuplicatePage:
      type: object
      required: [pairs, total, next, complete, progress, false_match_rate, expected_false_pairs]
      properties:
        pairs: {type: array, items: {$ref: "#/components/schemas/Duplicate"}}
        total: *count
        next: *next
        complete: *flag
        progress: {type: number, minimum: 0, maximum: 1}
        false_match_rate: {type: number}
        expected_false_pairs: {type: number, description: In the whole list at that rate.}
    Erasure:
      type: object
      required: [deleted_subjects, deleted_templates]
      properties: {deleted_subjects: *count, deleted_templates: *count}
    Gallery:
      type: object
      required: [name, subjects, templates, keep_crops, created]
      properties:
        {name: *text, subjects: *count, templates: *count, keep_crops: *flag, created: *time}
    GalleryList:
      type: object
      required: [galleries]
      properties: {galleries: {type: array, items: {$ref: "#/components/schemas/Gallery"}}}
    Field:
      type: object
      required: [name, type, subjects, min, max, distinct, values]
      properties:
        name: {type: string, description: "Dotted, as a filter takes it."}
        type: {type: string, enum: [number, string, boolean], description: The commonest.}
        subjects: {type: integer, description: How many have a value that is not null or empty.}
        min: &extreme {type: number, nullable: true, description: Of its numbers.}
        max: *extreme
        distinct: {type: integer, description: How many different values it has.}
        values:
          type: array
          description: The 50 commonest, without text of over 256 bytes.
          items:
            type: object
            required: [value, subjects]
            properties: {value: {description: "A string, number or boolean."}, subjects: *count}
    FieldList:
      type: object
      required: [subjects, fields, fields_left_out]
      properties:
        subjects: *count
        fields:
          type: array
          description: The 256 commonest, commonest first.
          items: {$ref: "#/components/schemas/Field"}
        fields_left_out: *flag
    Line:
      type: object
      description: One line of /export and /import.
      required: [subject, modality, model, embedding]
      properties:
        id: *name
        subject: *name
        modality: *name
        model: *model
        embedding: *embedding
        metadata: *metadata_reply
        template_metadata: *metadata_reply
        crop: {<<: *base64, description: "The face crop, packed."}
        fingerprint: {<<: *base64, description: What tells a retried enrolment from a conflict.}
        created: *time
        subject_created: *time
    Imported:
      type: object
      required: [imported, repeated]
      properties: {imported: *count, repeated: *count}
    Model:
      type: object
      required: [id, method, dimension, modalities, bands, calibrated, detects_faces, warnings]
      properties:
        id: *text
        method: *text
        dimension: *count
        modalities: &texts {type: array, items: *text}
        bands: {<<: *texts, description: Empty unless a sample is a multi-band capture.}
        calibrated:
          type: array
          description: The pairs of modalities for which a false match rate gives a threshold.
          items: *texts
        detects_faces: {type: boolean, description: "If not, every picture needs eye points."}
        warnings: &warnings
          <<: *texts
          description: >-
            Sentences for the operator if the model is the basic one, or has no face detector.
    Switch:
      type: object
      required: [state, model, next_model, done, total, obstacle_count, obstacles]
      properties:
        state: {type: string, enum: [none, running, stopped]}
        model: {type: string, description: The id of the model in force.}
        next_model: &text_or_null {type: string, nullable: true}
        done: *count
        total: *count
        obstacle_count: *count
        obstacles:
          type: array
          description: Templates that cannot be carried over, and so stop the switch.
          items:
            type: object
            required: [gallery, subject, id, reason]
            properties: {gallery: *text, subject: *text, id: *text, reason: *text}
    Backup:
      type: object
      required: [path, bytes]
      properties: {path: *text, bytes: &long {type: integer, format: int64}}
    Scope: {type: string, enum: [decide, monitor, search, enroll, admin]}
    Key:
      type: object
      required: [id, name, scope, galleries, modality, rate, live, live_at_night, false_match_rate,
                 filter, expires, created, revoked]
      properties:
        key: {type: string, description: The secret. Only the reply that makes the key has it.}
        id: *long
        name: *text
        scope: &scope {$ref: "#/components/schemas/Scope"}
        galleries: {<<: *texts, nullable: true, description: Null means all.}
        modality: *text_or_null
        rate: *number
        created: *time
        live: *flag
        live_at_night: *flag
        false_match_rate: {type: number, nullable: true, description: Null means the daemon's.}
        filter: {type: object, nullable: true, additionalProperties: true}
        expires: {<<: *time, nullable: true}
        revoked: {<<: *time, nullable: true}
    KeyList:
      type: object
      required: [keys]
      properties: {keys: {type: array, items: {$ref: "#/components/schemas/Key"}}}
    AuditEntry:
      type: object
      required: [id, time, key, action, gallery, gallery_erased, subject, subject_erased, outcome,
                 liveness_test, request]
      properties:
        id: *long
        time: *time
        key: *text_or_null
        action: {type: string, description: The operation's id.}
        gallery: *text_or_null
        gallery_erased: *flag
        subject: *text_or_null
        subject_erased: *flag
        outcome:
          type: string
          description: >-
            ok, match, no_match, not_live, abandoned or an error's code. A search of several
            galleries has an entry in each, with searched in those that lack the match. A stored
            template that stood in for a picture has another, with template_used.
        liveness_test:
          <<: *text_or_null
          description: The test of liveness that a decision made, texture or turn; null for none.
        request: {<<: *text_or_null, description: The reply's X-Request-Id.}
    AuditPage:
      type: object
      required: [entries, next]
      properties:
        entries: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
        next: *next
    Latency:
      type: object
      required: [count, mean_ms, p50_ms, p99_ms]
      properties: {count: *long, mean_ms: *number, p50_ms: *number, p99_ms: *number}
    Status:
      type: object
      required: [version, started, database, model, warnings, galleries, templates, resident_bytes,
                 routes, stages]
      properties:
        version: *text
        started: *time
        database: {type: string, enum: [sqlite, postgresql]}
        model: *text
        warnings: *warnings
        galleries: *count
        templates: *long
        resident_bytes: *long
        routes: &latencies
          {type: object, additionalProperties: {$ref: "#/components/schemas/Latency"}}
        stages: *latencies
    Health:
      type: object
      required: [status]
      properties: {status: {type: string, enum: [ok]}}

  responses:
    Error400:
      description: |
        - `malformed_request`: the URL, JSON or form cannot be parsed.
        - `unknown_parameter`: the route has no such parameter.
        - `missing_parameter`: a required parameter is absent.
        - `invalid_parameter`: a parameter's value is wrong.
        - `unknown_modality`: the model has no such modality.
        - `missing_band`: the model needs a band that was not sent.
      content: &error {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Error401:
      description: "`unauthorized`: the key is absent, unknown, revoked or expired."
      content: *error
    Error403:
      description: "`forbidden`: the key's scope or galleries do not allow this."
      content: *error
    Error404:
      description: |
        - `not_found`: no such subject, template, gallery or key.
        - `unknown_route`: no route has this path.
      content: *error
    Error405:
      description: "`method_not_allowed`: the path takes other methods, which Allow lists."
      content: *error
    Error409:
      description: |
        - `conflict`: the name or id is taken, or the state forbids it.
        - `wrong_model`: the embedding belongs to another model.
      content: *error
    Error413:
      description: "`too_large`: a stated limit is exceeded."
      content: *error
    Error415:
      description: |
        - `unsupported_format`: the picture is in a format that is not read, such as JPEG XL.
        - `unsupported_encoding`: the body is compressed.
      content: *error
    Error422:
      description: |
        - `bad_picture`: the picture is empty, broken or not a picture.
        - `no_face`: no face was found.
        - `several_faces`: one of several faces must be chosen.
        - `poor_face`: the face is too poor to enrol.
        - `bad_model`: a model or network is damaged, missing or too new.
      content: *error
    Error429:
      description: "`rate_limited`: the key is over its rate."
      headers: &retry {Retry-After: {description: Seconds., schema: *count}}
      content: *error
    Error500:
      description: |
        - `internal`: the daemon failed; its log has the cause.
        - `storage_failure`: the disk or database failed; a write may still have been made.
      content: *error
    Error503:
      description: |
        - `busy`: the queue or the memory for requests is full.
        - `out_of_memory`: the machine has too little memory left.
        - `unavailable`: the daemon is stopping or has lost its database.
      headers: *retry
      content: *error
    Error507:
      description: "`disk_full`: nothing was changed, unless the message says so."
      content: *error

paths:
  /identify:
    post:
      operationId: identify
      tags: [matching]
      summary: Search a gallery for a face
      description: &frames >-
        For several frames or sketches of one person and one answer, repeat the part `image`, or in
        JSON make it an array.
      x-scope: decide
      parameters: [*q_modality, *q_gallery, *q_top_k, *q_false_match_rate, *q_threshold, *q_filter,
                   *q_classifier, *q_eyes, *q_face, *q_embedding, *q_model, *q_liveness,
                   *q_frame_eyes, *q_galleries, *q_template, *q_template_gallery]
      requestBody: {$ref: "#/components/requestBodies/Identify"}
      responses:
        "200":
          description: The decision and the candidates.
          content: {application/json: {schema: {$ref: "#/components/schemas/Identification"}}}
        <<: &picture_errors
          <<: &lookup_errors
            <<: &errors
              "400": {$ref: "#/components/responses/Error400"}
              "401": {$ref: "#/components/responses/Error401"}
              "403": {$ref: "#/components/responses/Error403"}
              "413": {$ref: "#/components/responses/Error413"}
              "415": {$ref: "#/components/responses/Error415"}
              "429": {$ref: "#/components/responses/Error429"}
              "500": {$ref: "#/components/responses/Error500"}
              "503": &unavailable {$ref: "#/components/responses/Error503"}
            "404": &not_found {$ref: "#/components/responses/Error404"}
          "409": &conflict {$ref: "#/components/responses/Error409"}
          "422": &unusable {$ref: "#/components/responses/Error422"}
  /verify:
    post:
      operationId: verify
      tags: [matching]
      summary: Compare a face with a subject, or with a second picture in `reference`
      description: *frames
      x-scope: decide
      parameters: [*q_modality, *q_gallery, *q_subject, *q_false_match_rate, *q_threshold, *q_eyes,
                   *q_face, *q_embedding, *q_model, *q_reference_modality, *q_reference_eyes,
                   *q_reference_embedding, *q_liveness, *q_template, *q_template_gallery,
                   *q_reference_template, *q_frame_eyes]
      requestBody: {$ref: "#/components/requestBodies/Verify"}
      responses:
        "200":
          description: The decision.
          content: {application/json: {schema: {$ref: "#/components/schemas/Verification"}}}
        <<: *picture_errors
  /enroll:
    post:
      operationId: enroll
      tags: [matching]
      summary: Add a template to a subject
      description: "`subject` is required. A subject or gallery that does not exist is made."
      x-scope: enroll
      parameters: [*q_subject, *q_modality, *q_gallery, *q_id, *q_metadata, *q_template_metadata,
                   *q_check_duplicate, *q_eyes, *q_face, *q_embedding, *q_model, *q_derive_id]
      requestBody: {$ref: "#/components/requestBodies/Enroll"}
      responses:
        "200":
          description: A retry; nothing was written.
          content: &enrolment {application/json: {schema: {$ref: "#/components/schemas/Enrolment"}}}
        "201":
          description: The template is on disk, and the next search sees it.
          content: *enrolment
        <<:
          - &write_errors
            <<: *lookup_errors
            "409": *conflict
            "507": {$ref: "#/components/responses/Error507"}
          - *picture_errors
  /layout:
    post:
      operationId: layout
      tags: [matching]
      summary: Name a folder's pictures as `crossface import` would
      description: >-
        `file` lists up to 500,000 paths inside the folder, one a line, as `find .` prints them.
        Hidden files and those not named as pictures are passed over. `modality` is for a layout
        that names none. Enrol each picture with `derive_id`, and none is stored twice.
      x-scope: enroll
      parameters: [*q_modality]
      requestBody:
        required: true
        content:
          application/octet-stream: *raw
          multipart/form-data:
            schema: {type: object, required: [file], properties: {file: *binary, modality: *modality}}
      responses:
        "200":
          description: The pictures, by path.
          content: {application/json: {schema: {$ref: "#/components/schemas/Layout"}}}
        <<: *errors
  /detect:
    post:
      operationId: detect
      tags: [matching]
      summary: Find the faces in a picture
      x-scope: search
      parameters: [*q_modality]
      requestBody: {$ref: "#/components/requestBodies/Detect"}
      responses:
        "200":
          description: The faces.
          content: {application/json: {schema: {$ref: "#/components/schemas/Detection"}}}
        <<: *errors
        "422": *unusable
  /embed:
    post:
      operationId: embed
      tags: [matching]
      summary: Give a face's embedding
      x-scope: search
      parameters: [*q_modality, *q_eyes, *q_face, *q_preview]
      requestBody: {$ref: "#/components/requestBodies/Embed"}
      responses:
        "200":
          description: The embedding.
          content: {application/json: {schema: {$ref: "#/components/schemas/Embedding"}}}
        <<: *errors
        "422": *unusable

  /subjects:
    get:
      operationId: list_subjects
      tags: [subjects]
      summary: List subjects by name
      x-scope: search
      parameters:
        - *q_gallery
        - *q_after
        - *q_limit
        - name: contains
          in: query
          schema: {type: string, maxLength: 1024, description: "Part of the name, in any case."}
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {$ref: "#/components/schemas/SubjectPage"}}}
        <<: *lookup_errors
  /subjects/{name}:
    get:
      operationId: get_subject
      tags: [subjects]
      summary: Read a subject
      x-scope: search
      parameters: [*p_name, *q_gallery]
      responses:
        "200": &subject_reply
          description: The subject.
          content: {application/json: {schema: {$ref: "#/components/schemas/Subject"}}}
        <<: *lookup_errors
    patch:
      operationId: edit_subject
      tags: [subjects]
      summary: Rename a subject or change its metadata
      x-scope: enroll
      parameters: [*p_name, *q_gallery]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                new_name: *name
                metadata: *metadata_json
                replace: &replace
                  {type: boolean, description: Whether the metadata replaces all that there was.}
      responses: {"200": *subject_reply, <<: *write_errors}
    delete:
      operationId: delete_subject
      tags: [subjects]
      summary: Erase a subject's name, metadata, crops and embeddings
      x-scope: enroll
      parameters: [*p_name, *q_gallery, {name: all_galleries, in: query, schema: *flag}]
      responses:
        "200":
          description: What was erased.
          content: {application/json: {schema: {$ref: "#/components/schemas/Erasure"}}}
        <<: *write_errors
  /subjects/{name}/merge:
    post:
      operationId: merge_subject
      tags: [subjects]
      summary: Give a subject's templates to another, with the metadata that the other lacks
      x-scope: enroll
      parameters: [*p_name, *q_gallery]
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object, required: [into], properties: {into: *name}}}
      responses: {"200": *subject_reply, <<: *write_errors}
  /duplicates:
    get:
      operationId: list_duplicates
      tags: [subjects]
      summary: List pairs of subjects who may be one person, likeliest first
      description: >-
        A large gallery is compared in the background; ask again until `complete`. The default
        `false_match_rate` is one over the number of templates, and at most 0.01. Each template is
        paired with at most 8 subjects that were enrolled before it.
      x-scope: search
      parameters: [*q_gallery, *q_false_match_rate, *q_after, *q_limit]
      responses:
        "200":
          description: A page of the whole list.
          content: &duplicate_page
            {application/json: {schema: {$ref: "#/components/schemas/DuplicatePage"}}}
        "202": {description: A page of the pairs found so far., content: *duplicate_page}
        <<: *lookup_errors
  /templates:
    get:
      operationId: list_templates
      tags: [subjects]
      summary: List the templates of a gallery or subject, oldest first
      x-scope: search
      parameters: [*q_gallery, *q_subject, *q_after, *q_limit]
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {$ref: "#/components/schemas/TemplatePage"}}}
        <<: *lookup_errors
  /templates/{id}:
    get:
      operationId: get_template
      tags: [subjects]
      summary: Read a template
      x-scope: search
      parameters: [*p_id, *q_gallery]
      responses:
        "200": &template_reply
          description: The template.
          content: {application/json: {schema: {$ref: "#/components/schemas/Template"}}}
        <<: *lookup_errors
    patch:
      operationId: edit_template
      tags: [subjects]
      summary: Move a template to another subject or change its metadata
      x-scope: enroll
      parameters: [*p_id, *q_gallery]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties: {subject: *subject, metadata: *metadata_json, replace: *replace}
      responses: {"200": *template_reply, <<: *write_errors}
    delete:
      operationId: delete_template
      tags: [subjects]
      summary: Erase a template, and its subject if it was the last
      x-scope: enroll
      parameters: [*p_id, *q_gallery]
      responses: &done {"204": {description: Done.}, <<: *write_errors}
  /templates/{id}/crop:
    get:
      operationId: get_crop
      tags: [subjects]
      summary: Fetch the face that is kept with a template
      x-scope: search
      parameters:
        - *p_id
        - *q_gallery
        - {name: band, in: query, schema: {<<: *name, description: The first if absent.}}
      responses:
        "200":
          description: The crop.
          headers:
            X-Eyes: {description: "x1,y1,x2,y2 in the crop's pixels.", schema: *text}
          # Here and in /export, the second type is for generators that know only it as bytes.
          content: {image/jpeg: *raw, application/octet-stream: *raw}
        <<: *lookup_errors

  /galleries:
    get:
      operationId: list_galleries
      tags: [galleries]
      summary: List the galleries that the key may use
      x-scope: search
      responses:
        "200":
          description: The galleries.
          content: {application/json: {schema: {$ref: "#/components/schemas/GalleryList"}}}
        <<: *errors
  /galleries/{gallery}:
    get:
      operationId: get_gallery
      tags: [galleries]
      summary: Read a gallery's size and setting
      x-scope: search
      parameters: [*p_gallery]
      responses:
        "200": &gallery_reply
          description: The gallery.
          content: {application/json: {schema: {$ref: "#/components/schemas/Gallery"}}}
        <<: *lookup_errors
    put:
      operationId: put_gallery
      tags: [galleries]
      summary: Make a gallery or change its setting
      x-scope: admin
      parameters:
        - *p_gallery
        - name: keep_crops
          in: query
          schema:
            type: boolean
            description: >-
              Whether face crops are kept, which a change of model needs; at first true. Turning it
              off erases them.
      responses: {"200": *gallery_reply, "201": *gallery_reply, <<: *write_errors}
    delete:
      operationId: delete_gallery
      tags: [galleries]
      summary: Erase a gallery and everyone in it
      x-scope: admin
      parameters: [*p_gallery]
      responses: *done
  /fields:
    get:
      operationId: list_fields
      tags: [galleries]
      summary: List the fields of a gallery's metadata, for building a filter
      description: Only the subjects within the key's filter are counted.
      x-scope: search
      parameters: [*q_gallery]
      responses:
        "200":
          description: The fields.
          content: {application/json: {schema: {$ref: "#/components/schemas/FieldList"}}}
        <<: *lookup_errors
  /export:
    get:
      operationId: export
      tags: [galleries]
      summary: Stream a gallery
      description: >-
        An export that ends normally shows the gallery as it was at one moment. Writes that make
        that impossible cut the reply short, without its closing chunk; export again then.
      x-scope: admin
      parameters: [*q_gallery, {name: crops, in: query, schema: {type: boolean, default: true}}]
      responses:
        "200":
          description: A `Line` for each template.
          content: {application/x-ndjson: *raw, application/octet-stream: *raw}
        <<: *lookup_errors
        "409": *conflict
  /import:
    post:
      operationId: import
      tags: [galleries]
      summary: Add exported templates to a gallery
      description: >-
        The body has a `Line` for each template, and may be of any length. It is stored in batches;
        an error names its line and says how many lines were imported. Lines with an id can be sent
        again harmlessly. A line of another model is embedded again from its crop.
      x-scope: enroll
      parameters: [*q_gallery]
      requestBody:
        required: true
        content: {application/octet-stream: *raw}
      responses:
        "200":
          description: How many templates were new, and how many were there already.
          content: {application/json: {schema: {$ref: "#/components/schemas/Imported"}}}
        <<: *write_errors
        "422": *unusable

  /model:
    get:
      operationId: get_model
      tags: [model]
      summary: Describe the model in force
      x-scope: any
      responses:
        "200":
          description: The model.
          content: {application/json: {schema: {$ref: "#/components/schemas/Model"}}}
        <<: *errors
    put:
      operationId: switch_model
      tags: [model]
      summary: Embed every template again under another model, then switch to it
      description: >-
        Send a model file, or the name of a built-in model. The old one serves meanwhile. A model
        that lacks the modality of a key in force is refused with `conflict`.
      x-scope: admin
      parameters: [{name: name, in: query, schema: {type: string, enum: [built-in, basic, network]}}]
      requestBody:
        content:
          application/octet-stream: *raw
          multipart/form-data: {schema: {type: object, properties: {file: *binary}}}
      responses:
        "202": &switch_reply
          description: The state of the switch.
          content: {application/json: {schema: {$ref: "#/components/schemas/Switch"}}}
        <<: *write_errors
        "422": *unusable
  /model/switch:
    get:
      operationId: get_switch
      tags: [model]
      summary: Follow a change of model
      x-scope: admin
      parameters: [*q_limit]
      responses: {"200": *switch_reply, <<: *errors}
    delete:
      operationId: cancel_switch
      tags: [model]
      summary: Give up a change of model
      x-scope: admin
      responses: *done

  /whoami:
    get:
      operationId: whoami
      tags: [access]
      summary: Describe the calling key
      x-scope: any
      responses:
        "200": &key_reply
          description: The key.
          content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}
        <<: *errors
  /keys:
    get:
      operationId: list_keys
      tags: [access]
      summary: List the keys, revoked ones too
      x-scope: admin
      responses:
        "200":
          description: The keys, oldest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/KeyList"}}}
        <<: *errors
    post:
      operationId: add_key
      tags: [access]
      summary: Make a key
      x-scope: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, scope]
              properties:
                name: *name
                scope: *scope
                galleries: {type: array, items: *name, minItems: 1, description: All if absent.}
                modality:
                  <<: *name
                  description: >-
                    The default for the key's probes. nir applies only to frames with no colour.
                live:
                  type: boolean
                  description: Whether only a live face matches; by default true for decide keys.
                live_at_night:
                  type: boolean
                  description: >-
                    Whether frames with no colour must show a turn of the head; if false, they pass
                    untested. It follows `live` unless given, and cannot be true without it.
                false_match_rate:
                  <<: *false_match_rate
                  description: For the key's searches and verifications, in place of the daemon's.
                filter: {<<: *filter, type: object, minProperties: 1,
                         description: "Whom the key can match, read and change."}
                expires: {<<: *time, description: When the key stops working.}
                rate:
                  type: number
                  minimum: 0
                  maximum: 1000000
                  description: Requests a second; 0 is no limit.
      responses: {"201": *key_reply, <<: *write_errors}
  /keys/{name}:
    delete:
      operationId: revoke_key
      tags: [access]
      summary: Revoke a key, unless it is the last admin key
      x-scope: admin
      parameters: [*p_name]
      responses: *done
  /audit:
    get:
      operationId: list_audit
      tags: [access]
      summary: List which key did what, newest first
      x-scope: admin
      parameters:
        - {name: key, in: query, schema: {<<: *name, description: The name of a key.}}
        - {name: action, in: query, schema: {<<: *name, description: An operation's id.}}
        - {name: gallery, in: query, schema: *name}
        - *q_subject
        - *q_after
        - *q_limit
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {$ref: "#/components/schemas/AuditPage"}}}
        <<: *lookup_errors
  /events:
    get:
      operationId: events
      tags: [access]
      summary: Stream decisions as server-sent events
      description: >-
        Each event's data is JSON with `id`, `time`, `key`, `action`, `gallery`, `outcome` (match,
        no_match or not_live), `match`, `liveness_test` (texture, turn or null) and `request`. The
        stream starts after the id in the header Last-Event-ID or in `after`, or else now. Only an admin
        key gets events from before it was made. While decisions cannot be stored, as on a full disk,
        streams end and new ones get 503.
      x-scope: search
      parameters:
        - name: galleries
          in: query
          explode: false
          schema: {type: array, items: *name, minItems: 1, description: All the key's if absent.}
        - {name: after, in: query, schema: {type: string, description: An event's id.}}
      responses:
        "200":
          description: A stream that does not end.
          content: {text/event-stream: {schema: *text}}
        <<: *errors

  /backup:
    post:
      operationId: backup
      tags: [service]
      summary: Write a consistent copy of the database into the daemon's backup folder
      x-scope: admin
      parameters:
        - name: name
          in: query
          schema:
            type: string
            pattern: "^[A-Za-z0-9_-][A-Za-z0-9._-]{0,99}$"
            description: The file's name; by default it is made from the time.
      responses:
        "201":
          description: The file.
          content: {application/json: {schema: {$ref: "#/components/schemas/Backup"}}}
        <<: *write_errors
  /status:
    get:
      operationId: status
      tags: [service]
      summary: Give sizes and latencies since the start
      description: >-
        A key that is limited to some galleries or by a filter gets its own totals alone, with no
        latencies and `resident_bytes` 0.
      x-scope: monitor
      responses:
        "200":
          description: The status.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        <<: *errors
  /metrics:
    get:
      operationId: metrics
      tags: [service]
      summary: Give metrics for Prometheus
      x-scope: monitor
      responses:
        "200": {description: The text exposition format., content: {text/plain: {schema: *text}}}
        <<: *errors
  /health:
    get:
      operationId: health
      tags: [service]
      summary: Say whether the daemon answers searches
      x-scope: public
      security: []
      responses:
        "200":
          description: It does.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        "503": *unavailable
  /:
    get:
      operationId: console
      tags: [service]
      summary: Serve the console
      x-scope: public
      security: []
      responses:
        "200": {description: The page., content: {text/html: {schema: *text}}}
  /console/{file}:
    get:
      operationId: console_file
      tags: [service]
      summary: Serve a script, style sheet or icon of the console
      x-scope: public
      security: []
      parameters: [{name: file, in: path, required: true, schema: *text}]
      responses:
        "200":
          description: The file.
          content:
            text/javascript: {schema: *text}
            text/css: {schema: *text}
            image/svg+xml: {schema: *text}
        "404": *not_found
  /openapi.json:
    get:
      operationId: openapi
      tags: [service]
      summary: Serve this description
      x-scope: public
      security: []
      responses:
        "200": {description: The description., content: {application/json: {schema: {type: object}}}}
