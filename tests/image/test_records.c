#include <endian.h>
#include <string.h>
#include <unistd.h>

#include <zlib.h>

#include "base/crc32c.h"
#include "image/sets.h"

/* Protobuf and TFRecord by hand, so that the tests do not share the reader's schema. */

static blob copy(const void *data, size_t size)
{
    return (blob){memcpy(allocate(size, 1), data, size), size};
}

static blob word(const char *content)
{
    return copy(content, strlen(content));
}

static blob join(blob a, blob b)
{
    const blob made = {allocate(a.size + b.size, 1), a.size + b.size};
    memcpy(mempcpy(made.data, a.data, a.size), b.data, b.size);
    return made;
}

static blob varint(uint64_t value)
{
    uint8_t bytes[10];
    size_t size = 0;
    for (; value > 127; value >>= 7)
        bytes[size++] = value | 128;
    bytes[size++] = value;
    return copy(bytes, size);
}

static blob field(int number, blob content)
{
    return join(join(varint(number << 3 | 2), varint(content.size)), content);
}

static blob feature(const char *key, int kind, blob values)
{
    return field(1, join(field(1, word(key)), field(2, field(kind, field(1, values)))));
}

static blob bytes_feature(const char *key, blob value)
{
    return feature(key, 1, value);
}

static blob integer_feature(const char *key, int64_t value)
{
    return feature(key, 3, varint(value));
}

static blob with_crc(blob content)
{
    const uint32_t crc = htole32(clift_crc32c_mask(clift_crc32c(0, content.data, content.size)));
    return join(content, copy(&crc, sizeof crc));
}

static blob frame(blob payload)
{
    const uint64_t length = htole64(payload.size);
    return join(with_crc(copy(&length, sizeof length)), with_crc(payload));
}

static blob example(blob image, blob others)
{
    return frame(field(1, join(image, others)));
}

static blob record(const char *name, int label, int grey)
{
    return example(bytes_feature("image", swatch(grey)),
                   join(integer_feature("label", label), bytes_feature("name", word(name))));
}

static const char *refusal_of(blob content)
{
    return refusal(put("refused.tfrecord", content), NULL);
}

static void records_are_sorted_by_name(void **state)
{
    const blob file = join(join(record("b", 7, 1), record("a", -1, 2)), record("b", 0, 3));
    (void)state;
    assert_string_equal(summary(put("any name", file), NULL), "a=-1:2 b=7:1 b=0:3");
}

static const char *catalogue_of(blob content)
{
    clift_images *images = open_set(put("listed.tfrecord", content), NULL);
    FILE *file = fopen(scratch_path("catalogue"), "w");
    size_t size;
    clift_error err;
    assert_ok(clift_images_write_catalogue(images, file, &err), &err);
    assert_int_equal(fclose(file), 0);
    clift_images_close(images);
    char *lines = read_file(scratch_path("catalogue"), &size);
    for (size_t i = 0; i < size; i++)
        if (!lines[i])
            lines[i] = '\n';
    return lines;
}

static void the_catalogue_follows_the_images_and_not_their_places(void **state)
{
    const blob a = record("a", 0, 1), b = record("b", 0, 2);
    const blob longer_b =
        example(bytes_feature("image", join(swatch(2), word("more"))),
                join(integer_feature("label", 0), bytes_feature("name", word("b"))));
    (void)state;
    assert_string_not_equal(catalogue_of(join(a, b)), catalogue_of(join(a, longer_b)));
    assert_string_equal(catalogue_of(join(a, b)), catalogue_of(join(b, a)));
}

static void the_usual_feature_names_are_known(void **state)
{
    const blob image = bytes_feature("image/encoded", swatch(5));
    blob file = example(image, bytes_feature("file_name", word("a")));
    (void)state;
    file = join(file, example(image, join(integer_feature("id", 3),
                                          bytes_feature("image/filename", word("b")))));
    file = join(file, example(image, integer_feature("id", 12)));
    file = join(file, example(image, integer_feature("image/class/label", 4)));
    assert_string_equal(summary(put("x.tfrecord", file), NULL),
                        "12=-1:5 a=-1:5 b=-1:5 x.tfrecord#0000004=4:5");
    assert_contains(notices("x.tfrecord", NULL), "no feature \"label\"");
}

static void senseless_examples_are_errors(void **state)
{
    const blob image = bytes_feature("image", swatch(1));
    (void)state;
    assert_contains(
        refusal_of(example(bytes_feature("pixels", swatch(1)), integer_feature("y", 1))),
        "the features are \"pixels\" \"y\"");
    assert_contains(refusal_of(example(image, bytes_feature("label", word("cat")))),
                    "not one integer");
    assert_contains(refusal_of(example(image, feature("label", 3, join(varint(1), varint(2))))),
                    "not one integer");
    assert_contains(refusal_of(example(image, integer_feature("label", 1LL << 32))),
                    "the label 4294967296");
    assert_contains(refusal_of(record("a", -2, 1)), "the label -2");
    assert_contains(refusal_of(frame(word("\xff\xff"))), "not a tf.train.Example");
    assert_contains(refusal_of(word("")), "holds no images");
}

static void every_changed_or_missing_byte_is_noticed(void **state)
{
    const blob first = record("a", 0, 1), file = join(first, record("b", 1, 2));
    (void)state;
    for (size_t i = first.size; i < file.size; i++) {
        file.data[i] ^= 0x10;
        assert_contains(refusal_of(file), i < first.size + 12
                                              ? "record 2: the length fails its CRC"
                                              : "record 2: the content fails its CRC");
        file.data[i] ^= 0x10;
        if (i > first.size)
            assert_contains(refusal_of((blob){file.data, i}), "record 2: the file is truncated");
    }
}

static void compressed_records_are_refused_with_the_cause(void **state)
{
    const blob plain = record("a", 0, 1);
    gzFile gzip = gzopen(scratch_path("packed.tfrecord"), "wb");
    uint8_t packed[1024];
    uLongf size = sizeof packed;
    (void)state;
    assert_int_equal(gzwrite(gzip, plain.data, plain.size), plain.size);
    assert_int_equal(gzclose(gzip), Z_OK);
    assert_contains(refusal("packed.tfrecord", NULL), "compressed with gzip");
    assert_int_equal(compress(packed, &size, plain.data, plain.size), Z_OK);
    assert_contains(refusal_of((blob){packed, size}), "compressed with zlib");
}

static void a_bad_image_is_unreadable_but_a_changed_file_is_fatal(void **state)
{
    const blob file = example(bytes_feature("image", word("GIF89a")), word(""));
    clift_images *images = open_set(put("changing.tfrecord", file), NULL);
    clift_image_loader *loader;
    const char *reason;
    float input[12];
    clift_error err;
    (void)state;

    assert_ok(clift_image_loader_open(2, CLIFT_BICUBIC_LEGACY, &loader, &err), &err);
    assert_ok(clift_image_load(loader, images, 0, input, &reason, &err), &err);
    assert_contains(reason, "GIF");
    put("changing.tfrecord", (blob){file.data, file.size - 1});
    assert_int_equal(clift_image_load(loader, images, 0, input, &reason, &err), CLIFT_EIO);
    assert_contains(err.message, "has changed");
    clift_image_loader_close(loader);
    clift_images_close(images);
}

static void names_of_shards_tell_their_split(void **state)
{
    (void)state;
    put("shards/validation-00000-of-00003", record("a", 0, 1));
    put("shards/validation-00001-of-00003", record("b", 1, 2));
    put_text("shards/validation.tfrecord.idx", "0 100");
    assert_string_equal(summary("shards", NULL), "a=0:1 b=1:2");
    assert_contains(notices("shards", NULL), "their names give a total of 3, but the folder has 2");
    put("shards/latest_train00.tfrec", record("c", 2, 3));
    assert_contains(refusal("shards", NULL), "has \"test\" in its name");
    assert_string_equal(summary("shards", "train"), "c=2:3");
    put("shards/test.record", record("d", 3, 4));
    assert_string_equal(summary("shards", NULL), "d=3:4");
}

static void put_info(const char *folder, const char *test_shards, const char *format)
{
    put_text(
        text("%s/dataset_info.json", folder),
        text("{\"name\": \"eyes\", \"fileFormat\": \"%s\", \"splits\": [{\"name\": \"test\", %s},"
             "{\"name\": \"train\", \"numShards\": \"1\"}]}",
             format, test_shards));
}

static void put_tfds(const char *folder)
{
    put_info(folder, "\"numShards\": \"1\", \"shardLengths\": [\"2\", \"1\"]", "tfrecord");
    put(text("%s/eyes-test.tfrecord-00000-of-00002", folder),
        join(record("c", 2, 3), record("a", 0, 1)));
    put(text("%s/eyes-test.tfrecord-00001-of-00002", folder), record("b", 1, 2));
    put(text("%s/eyes-train.tfrecord-00000-of-00001", folder), record("t", 0, 9));
}

static void tfds_is_found_from_any_level_when_there_is_one(void **state)
{
    static const char *const levels[] = {"data", "data/eyes", "data/eyes/1M",
                                         "data/eyes/1M/3.0.0/"};
    (void)state;
    put_tfds("data/eyes/1M/3.0.0");
    put_tfds("data/eyes/1M/3.0.1.incompleteAB12");
    put("data/downloads/extracted/a.png", swatch(8));
    for (size_t i = 0; i < CLIFT_COUNT(levels); i++)
        assert_string_equal(summary(levels[i], NULL), "a=0:1 b=1:2 c=2:3");
    assert_string_equal(summary("data", "train"), "t=0:9");
    assert_contains(refusal("data", "val"), "lists test, train");
    put_tfds("data/eyes/250K/3.0.0");
    assert_contains(refusal("data", NULL), "holds 2 TFDS data sets");
    assert_contains(refusal("data/eyes", NULL), "eyes/250K/3.0.0");
}

static void tfds_declares_its_classes(void **state)
{
    (void)state;
    put_tfds("classes");
    put_text("classes/label.labels.txt", "none\r\nvery mild\r\n");
    assert_contains(refusal("classes", NULL), "declares 2 classes, but a record has the label 2");
    put_text("classes/features.json", "{\"featuresDict\": {\"features\": {\"label\": "
                                      "{\"classLabel\": {\"numClasses\": \"5\"}}}}}");
    clift_images *images = open_set("classes", NULL);
    assert_int_equal(clift_images_class_count(images), 5);
    assert_string_equal(clift_images_class_name(images, 1), "very mild");
    assert_null(clift_images_class_name(images, 2));
    clift_images_close(images);
}

static void tfds_must_be_as_it_is_described(void **state)
{
    const char *shard = "broken/eyes-test.tfrecord-00000-of-00002";
    (void)state;
    put_tfds("broken");
    put(shard, record("c", 2, 3));
    assert_contains(refusal("broken", NULL), "has 1 records where dataset_info.json lists 2");
    assert_int_equal(unlink(scratch_path(shard)), 0);
    assert_contains(refusal("broken", NULL), "00000-of-00002 is missing");
    put_info("broken", "\"numShards\": \"1\"", "array_record");
    assert_contains(refusal("broken", NULL), "stored as array_record");
    put_text("broken/dataset_info.json", "{\n\"name\": ");
    assert_contains(refusal("broken", NULL), "dataset_info.json: not valid JSON: line 2");
}

static void put_three_splits(void)
{
    put_text(
        "three/dataset_info.json",
        "{\"name\": \"d\", \"splits\": [{\"name\": \"test\", \"numShards\": 1}, {\"name\": "
        "\"train\", \"numShards\": 1},"
        "{\"name\": \"absent\", \"numShards\": 1}, {\"name\": \"validation\", \"numShards\": 1}]}");
    put("three/d-test.tfrecord-00000-of-00001", record("a", -1, 1));
    put("three/d-train.tfrecord-00000-of-00001", record("b", 0, 2));
    put("three/d-validation.tfrecord-00000-of-00001", record("c", 1, 3));
}

static void a_preferred_split_is_read_and_labelled_ones_are_named(void **state)
{
    /* The split that is named, the one that is preferred, the one that is read, and the advice. */
    static const char *const cases[][4] = {{NULL, "", "test", "train, validation"},
                                           {NULL, "validation", "validation", ""},
                                           {NULL, "other", "test", "train, validation"},
                                           {"train", "validation", "train", ""}};
    clift_images *images;
    clift_error err;
    (void)state;
    put_three_splits();
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        assert_ok(clift_images_open_preferring(scratch_path("three"), cases[i][0], cases[i][1],
                                               NULL, &images, &err),
                  &err);
        assert_string_equal(clift_images_split(images), cases[i][2]);
        assert_string_equal(clift_images_labelled_splits(images), cases[i][3]);
        clift_images_close(images);
    }
}

static void tfds_text_must_be_utf_8(void **state)
{
    static const char UTF_16[] = "\xff\xfex\0\n\0y\0\n";
    (void)state;
    put_three_splits();
    put_text("three/label.labels.txt", "\xef\xbb\xbfx\r\ny\r\n");
    clift_images *images = open_set("three", "train");
    assert_string_equal(clift_images_class_name(images, 0), "x");
    assert_string_equal(clift_images_class_name(images, 1), "y");
    clift_images_close(images);

    for (const char *const *name =
             (const char *[]){"label.labels.txt", "features.json", "dataset_info.json", NULL};
         *name; name++) {
        put(text("three/%s", *name), copy(UTF_16, sizeof UTF_16));
        assert_contains(refusal("three", "train"), text("%s: this is UTF-16", *name));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_are_sorted_by_name),
        cmocka_unit_test(the_catalogue_follows_the_images_and_not_their_places),
        cmocka_unit_test(the_usual_feature_names_are_known),
        cmocka_unit_test(senseless_examples_are_errors),
        cmocka_unit_test(every_changed_or_missing_byte_is_noticed),
        cmocka_unit_test(compressed_records_are_refused_with_the_cause),
        cmocka_unit_test(a_bad_image_is_unreadable_but_a_changed_file_is_fatal),
        cmocka_unit_test(names_of_shards_tell_their_split),
        cmocka_unit_test(tfds_is_found_from_any_level_when_there_is_one),
        cmocka_unit_test(tfds_declares_its_classes),
        cmocka_unit_test(tfds_must_be_as_it_is_described),
        cmocka_unit_test(a_preferred_split_is_read_and_labelled_ones_are_named),
        cmocka_unit_test(tfds_text_must_be_utf_8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
