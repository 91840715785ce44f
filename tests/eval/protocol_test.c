#include "core/trainer/data/sheet.h"
#include "core/trainer/eval/protocol.h"
#include "tests/support/test.h"

enum { PEOPLE = 20, EACH = 8, PHOTO = 0, SKETCH = 1 };

/* Each person has EACH pictures, photos and sketches in turn. */
static CfDataset *labelled_set(void) {
    GString *text = g_string_new("path,subject,modality\n");
    for (int i = 0; i < PEOPLE * EACH; i++)
        g_string_append_printf(text, "%d,%d,%s\n", i, i / EACH, i % 2 ? "sketch" : "photo");
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
    CfDataset *dataset = cf_dataset_new((CfBands){0});
    ck_assert(cf_dataset_add(dataset, cf_manifest_parse(bytes, "m", NULL, NULL), 0, NULL));
    return dataset;
}

static int count(const uint8_t *roles, int person, int role, int modality) {
    int found = 0;
    for (int i = modality; i < EACH; i += 2)
        found += (roles[person * EACH + i] & role) != 0;
    return found;
}

static CfProtocol protocol_of(CfProtocolKind kind) {
    return (CfProtocol){.kind = kind, .train_share = 0.5, .idle_modalities = 1U << PHOTO};
}

START_TEST(by_person_nobody_both_trains_and_is_tested) {
    g_autoptr(CfDataset) dataset = labelled_set();
    CfProtocol protocol = protocol_of(CF_PROTOCOL_BY_PERSON);
    g_autofree uint8_t *roles = cf_protocol_roles(&protocol, dataset, _i, 1);
    int trained = 0;
    for (int person = 0; person < PEOPLE; person++) {
        bool trains = count(roles, person, CF_ROLE_TRAIN, PHOTO);
        trained += trains;
        ck_assert_int_eq(count(roles, person, CF_ROLE_GALLERY, PHOTO), !trains);
        ck_assert_int_eq(count(roles, person, CF_ROLE_PROBE, SKETCH), trains ? 0 : EACH / 2);
        ck_assert_int_eq(count(roles, person, CF_ROLE_PROBE, PHOTO), 0);
    }
    ck_assert_int_eq(trained, PEOPLE / 2);
}
END_TEST

START_TEST(within_person_no_probe_has_trained) {
    g_autoptr(CfDataset) dataset = labelled_set();
    CfProtocol protocol = protocol_of(CF_PROTOCOL_WITHIN_PERSON);
    g_autofree uint8_t *roles = cf_protocol_roles(&protocol, dataset, 0, 1);
    for (int person = 0; person < PEOPLE; person++) {
        ck_assert_int_eq(count(roles, person, CF_ROLE_GALLERY, PHOTO), EACH / 4);
        ck_assert_int_eq(count(roles, person, CF_ROLE_PROBE, SKETCH), EACH / 4);
    }
    for (int i = 0; i < PEOPLE * EACH; i++)
        ck_assert(!(roles[i] & CF_ROLE_PROBE) || roles[i] == CF_ROLE_PROBE);
}
END_TEST

START_TEST(a_portion_thins_only_the_training_people_and_repeats_differ) {
    g_autoptr(CfDataset) dataset = labelled_set();
    CfProtocol protocol = protocol_of(CF_PROTOCOL_BY_PERSON);
    g_autofree uint8_t *whole = cf_protocol_roles(&protocol, dataset, 0, 1);
    g_autofree uint8_t *part = cf_protocol_roles(&protocol, dataset, 0, 0.3);
    g_autofree uint8_t *next = cf_protocol_roles(&protocol, dataset, 1, 1);
    int training = 0;
    for (int i = 0; i < PEOPLE * EACH; i++) {
        ck_assert(part[i] == whole[i] || (whole[i] == CF_ROLE_TRAIN && !part[i]));
        training += part[i] == CF_ROLE_TRAIN;
    }
    ck_assert_int_eq(training, 3 * EACH);
    ck_assert_mem_ne(whole, next, PEOPLE * EACH);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, by_person_nobody_both_trains_and_is_tested, 0, 3);
    tcase_add_test(tests, within_person_no_probe_has_trained);
    tcase_add_test(tests, a_portion_thins_only_the_training_people_and_repeats_differ);
}
