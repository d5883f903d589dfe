/* Names for the demo's planted sites, and for variants in them, among decoy motifs. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "motif/naming.h"
#include "support/command.h"
#include "support/h5.h"

enum { LENGTH = 600, SITES = 361, DECOYS = 600, MOST_COLUMNS = 20, MOST_STRETCHES = 32 };

static const char *const PLANTED[][2] = {
    {"CTCF", "CCASYAGRGGGC"}, {"GATA1", "WGATAAGR"}, {"AP-1", "ATGASTCAT"}};

/* Motif files */

typedef enum { TABLE, MEME, JASPAR } file_format;
typedef enum { DIRICHLET, CONSENSUS, SHUFFLED } decoy_kind;

typedef struct {
    int length;
    char letters[MOST_COLUMNS + 1];
    double columns[MOST_COLUMNS][4];
} test_motif;

/* A higher power gives a sharper column. 1 is a flat Dirichlet distribution. */
static void mix_in_noise(test_random *random, double column[4], double share, double power)
{
    double noise[4], sum = 0;
    for (int base = 0; base < 4; base++)
        sum += noise[base] = pow(-log(random_int(random, 1, 9999) / 1e4), power);
    for (int base = 0; base < 4; base++)
        column[base] = (1 - share) * column[base] + share * noise[base] / sum;
}

static void add_letter(test_motif *motif, char letter)
{
    static const char *const ALLOWING[] = {"AWRN", "CSYN", "GSRN", "TWYN"};
    const double share = letter == 'N' ? 0.25 : strchr("ACGT", letter) ? 1 : 0.5;
    for (int base = 0; base < 4; base++)
        motif->columns[motif->length][base] = strchr(ALLOWING[base], letter) ? share : 0;
    motif->letters[motif->length++] = letter;
}

/* As a database has it: soft, and between flanks that say little. */
static test_motif soft_motif(test_random *random, const char *letters)
{
    test_motif motif = {0};
    for (const char *c = text("NNNN%sNNN", letters); *c; c++) {
        add_letter(&motif, *c);
        mix_in_noise(random, motif.columns[motif.length - 1], random_int(random, 5, 35) / 100.0, 1);
    }
    return motif;
}

static test_motif decoy(test_random *random, decoy_kind kind)
{
    const char *planted = PLANTED[random_int(random, 0, 2)][1];
    char *pool = (char *)text("%s", planted);
    const int length = kind == SHUFFLED ? (int)strlen(pool) : random_int(random, 6, MOST_COLUMNS);
    test_motif motif = {0};

    for (int i = 0; i < length; i++) {
        if (kind == SHUFFLED) {
            const int drawn = random_int(random, i, length - 1);
            add_letter(&motif, pool[drawn]);
            pool[drawn] = pool[i];
        } else {
            add_letter(&motif, "ACGT"[random_int(random, 0, 3)]);
        }
        if (kind == DIRICHLET)
            mix_in_noise(random, motif.columns[i], 1, 3);
    }
    return strcmp(motif.letters, planted) != 0 ? motif : decoy(random, kind);
}

static void write_motif(FILE *file, file_format format, const char *name, test_motif motif)
{
    if (format == TABLE) {
        fprintf(file, "%s\t%s\n", name, motif.letters);
    } else if (format == MEME) {
        fprintf(file, "MOTIF %s\nletter-probability matrix:\n", name);
        for (int i = 0; i < 4 * motif.length; i++)
            fprintf(file, "%.4f%c", motif.columns[i / 4][i % 4], i % 4 < 3 ? ' ' : '\n');
    } else {
        fprintf(file, ">%s", name);
        for (int i = 0; i < 4 * motif.length; i++)
            fprintf(file, "%c%.0f", i % motif.length ? ' ' : '\n',
                    200 * motif.columns[i % motif.length][i / motif.length]);
        fputc('\n', file);
    }
}

/* The planted motifs come last, so that they win no tie. Shuffles of them come only with them. */
static clift_motif_set make_set(file_format format, bool with_planted)
{
    test_random random = {1 + format};
    FILE *file = fopen(scratch_path("motifs"), "w");
    clift_motif_set set;
    clift_error err;

    for (int i = 0; i < DECOYS; i++)
        write_motif(file, format, text("decoy%d", i), decoy(&random, i % (with_planted ? 3 : 2)));
    for (size_t i = 0; with_planted && i < CLIFT_COUNT(PLANTED); i++)
        write_motif(file, format, PLANTED[i][0], soft_motif(&random, PLANTED[i][1]));
    fclose(file);
    assert_ok(clift_motif_set_read(scratch_path("motifs"), NULL, &set, &err), &err);
    return set;
}

/* The demo */

typedef struct {
    char contig[8], name[8], strand;
    long start, end;
} site;

static const site *read_sites(void)
{
    site *sites = allocate(SITES, sizeof *sites);
    char *cursor = read_file(source_path("models/demo/motifs.bed"), NULL);
    for (site *s = sites; s < sites + SITES; s++) {
        snprintf(s->contig, sizeof s->contig, "%s", strsep(&cursor, "\t"));
        s->start = strtol(strsep(&cursor, "\t"), NULL, 10);
        s->end = strtol(strsep(&cursor, "\t"), NULL, 10);
        snprintf(s->name, sizeof s->name, "%s", strsep(&cursor, "\t"));
        s->strand = strsep(&cursor, "\n")[2];
    }
    return sites;
}

static const uint8_t *read_bases(const char *path, const char *dataset)
{
    const h5_array cells = h5_bytes(path, dataset);
    uint8_t *bases = allocate(cells.count / 4, 1);
    for (size_t i = 0; i < cells.count; i++)
        bases[i / 4] += cells.bytes[i] * (i % 4);
    return bases;
}

static const char *demo_scores(const char *head)
{
    if (!file_exists(scratch_path("shap")))
        succeeded(run_in(source_path("models/demo"),
                         "clift shap -m model.h5 -g genome.fa -r peaks.bed --device cpu -o '%s'",
                         scratch_path("shap")));
    return scratch_path(text("shap/%s_scores.h5", head));
}

typedef struct {
    int right, wrong; /* names on planted sites */
    int stray;        /* decoys' names elsewhere */
} tally;

static void judge(clift_stretch stretch, const site *sites, const char *contig, long origin,
                  tally *count)
{
    const long middle = origin + (long)(stretch.start + stretch.end) / 2;
    for (const site *s = sites; s < sites + SITES; s++) {
        if (strcmp(s->contig, contig) != 0 || middle < s->start || middle >= s->end)
            continue;
        const bool is_palindrome = strcmp(s->name, "AP-1") == 0;
        const bool is_right = strcmp(stretch.motif->name, s->name) == 0 &&
                              (is_palindrome || stretch.strand == s->strand);
        ++*(is_right ? &count->right : &count->wrong);
        return;
    }
    count->stray += strncmp(stretch.motif->name, "decoy", 5) == 0;
}

static tally name_sites(const char *head, file_format format, bool with_planted)
{
    const char *path = demo_scores(head);
    const site *sites = read_sites();
    const uint8_t *bases = read_bases(path, "input_seqs");
    const h5_array scores = h5_floats(path, "hyp_scores"),
                   starts = h5_integers(path, "coords_start"),
                   contigs = h5_strings(path, "coords_chrom");
    clift_motif_set set = make_set(format, with_planted);
    tally count = {0};

    for (size_t peak = 0; peak < starts.count; peak++) {
        clift_stretch found[MOST_STRETCHES];
        const size_t stretches =
            clift_name_stretches(&set, bases + peak * LENGTH, scores.floats + peak * LENGTH * 4,
                                 LENGTH, found, MOST_STRETCHES);
        for (size_t i = 0; i < stretches; i++) {
            assert_true(found[i].start < found[i].end &&
                        (!i || found[i - 1].end <= found[i].start));
            if (found[i].motif)
                judge(found[i], sites, contigs.strings[peak], starts.integers[peak], &count);
        }
    }
    print_message("%s, format %d: %d right, %d wrong, %d stray\n", head, format, count.right,
                  count.wrong, count.stray);
    clift_motif_set_release(&set);
    return count;
}

static void planted_sites_get_their_names(void **state)
{
    (void)state;
    for (int i = 0; i < 6; i++) {
        const tally count = name_sites(i % 2 ? "profile" : "counts", i / 2, true);
        assert_int_in_range(count.right, 0.95 * SITES + 1, SITES);
        assert_int_in_range(count.wrong + count.stray, 0, SITES / 100);
    }
}

static void most_sites_stay_unnamed_without_their_motifs(void **state)
{
    (void)state;
    int wrong = 0;
    for (file_format format = TABLE; format <= JASPAR; format++)
        wrong += name_sites("counts", format, false).wrong;
    assert_below(wrong / (3.0 * SITES), 0.25, "the share that decoys name");
}

static void only_stretches_that_stand_out_are_found(void **state)
{
    (void)state;
    static float scores[LENGTH][4];
    static uint8_t bases[LENGTH];
    clift_motif_set set = make_set(TABLE, true);
    clift_stretch found[2];
    test_random random = {1};

    assert_int_equal(clift_name_stretches(&set, bases, *scores, LENGTH, found, 2), 0);
    for (int i = 0; i < LENGTH; i++)
        scores[i][0] = (float)random_int(&random, 1, 9) / 1000;
    assert_int_equal(clift_name_stretches(&set, bases, *scores, LENGTH, found, 2), 0);
    assert_int_equal(clift_name_stretches(&set, bases, *scores, 3, found, 2), 0);

    /* A negative site at the very start, and a weaker one at the very end. */
    for (int i = 0; i < 8; i++) {
        bases[i] = (uint8_t)("02030020"[i] - '0'); /* AGATAAGA */
        bases[LENGTH - 1 - i] = 3 - bases[i];
        scores[i][bases[i]] = -1;
        scores[LENGTH - 1 - i][3 - bases[i]] = 0.5F;
    }
    assert_int_equal(clift_name_stretches(&set, bases, *scores, LENGTH, found, 2), 2);
    for (int i = 0; i < 2; i++) {
        assert_string_equal(found[i].motif->name, "GATA1");
        assert_int_equal(found[i].start, i ? LENGTH - 8 : 0);
        assert_int_equal(found[i].end, found[i].start + 8);
        assert_int_equal(found[i].strand, "+-"[i]);
        assert_true(found[i].score == (i ? 4 : -8));
    }
    assert_int_equal(clift_name_stretches(&set, bases, *scores, LENGTH, found, 1), 1);
    assert_int_equal(found[0].start, 0);

    set.motifs[DECOYS + 1].sign = 1; /* as for a positive pattern of TF-MoDISco */
    assert_int_equal(clift_name_stretches(&set, bases, *scores, LENGTH, found, 2), 2);
    assert_ptr_not_equal(found[0].motif, found[1].motif);
    clift_motif_set_release(&set);
}

/* Variants */

enum { VARIED_SITES = 24 };

static const struct {
    int offset, removed; /* from the site's middle */
    const char *added;   /* null for the complement of the removed base */
    bool breaks;
} EDITS[] = {
    {-2, 1, NULL, true},   {-1, 3, "", true},   {0, 0, "CCTC", true},  {-15, 30, "", true},
    {-10, 1, NULL, false}, {-11, 3, "", false}, {7, 0, "CCTC", false},
};

/* The demo's first contig. */
static const char *read_contig(void)
{
    char *from = strchr(read_file(source_path("models/demo/genome.fa"), NULL), '\n');
    char *contig = from, *to = from;
    for (; *from != '>'; from++)
        if (*from != '\n')
            *to++ = *from;
    return contig;
}

/* Both alleles begin with the base before the edit, as in a VCF. */
static const char *explain_edits(const char *model, const char *head, const site *sites)
{
    const char *contig = read_contig();
    FILE *file = fopen(scratch_path("edits.tsv"), "w");

    for (size_t i = 0; i < VARIED_SITES * CLIFT_COUNT(EDITS); i++) {
        const site *s = &sites[i / CLIFT_COUNT(EDITS)];
        const size_t e = i % CLIFT_COUNT(EDITS);
        const long at = (s->start + s->end) / 2 + EDITS[e].offset;
        const char complement[] = {"TGCA"[strcspn("ACGT", text("%c", contig[at]))], 0};
        fprintf(file, "chr1\t%ld\t%.*s\t%c%s\tv%zu\n", at, 1 + EDITS[e].removed, contig + at - 1,
                contig[at - 1], EDITS[e].added ? EDITS[e].added : complement, i);
    }
    fclose(file);
    succeeded(run_in(source_path("models"),
                     "clift variants -m %s -g demo/genome.fa -v '%s' --shap --heads %s "
                     "--shuffles 10 --device cpu --overwrite -o '%s'",
                     model, scratch_path("edits.tsv"), head, scratch_path("edits")));
    return scratch_path(text("edits/%s_variant_scores.h5", head));
}

static void check_variants(const char *model, bool is_profile, const site *sites, bool are_ignored)
{
    const char *path = explain_edits(model, is_profile ? "profile" : "counts", sites);
    const uint8_t *bases[] = {read_bases(path, "allele1_seqs"), read_bases(path, "allele2_seqs")};
    const float *scores[] = {h5_floats(path, "allele1_hyp_scores").floats,
                             h5_floats(path, "allele2_hyp_scores").floats};
    clift_motif_set set = make_set(MEME, true);
    int cases[2] = {0}, right[2] = {0};

    for (size_t i = 0; i < VARIED_SITES * CLIFT_COUNT(EDITS); i++) {
        const char *name = sites[i / CLIFT_COUNT(EDITS)].name;
        const size_t e = i % CLIFT_COUNT(EDITS);
        const bool breaks = EDITS[e].breaks && !are_ignored;
        const size_t lengths[] = {1 + EDITS[e].removed,
                                  1 + (EDITS[e].added ? strlen(EDITS[e].added) : 1)};
        clift_scored_allele alleles[3]; /* the last two are the way back, which makes the site */
        for (int a = 0; a < 3; a++)
            alleles[a] = (clift_scored_allele){bases[a % 2] + i * LENGTH,
                                               scores[a % 2] + i * LENGTH * 4, lengths[a % 2]};
        const clift_motif_change forth = clift_name_variant(&set, alleles, LENGTH, is_profile),
                                 back = clift_name_variant(&set, alleles + 1, LENGTH, is_profile);

        assert_ptr_equal(forth.site.motif, back.site.motif);
        cases[breaks]++;
        right[breaks] += breaks ? forth.site.motif && strcmp(forth.site.motif->name, name) == 0 &&
                                      !forth.makes && back.makes
                                : !forth.site.motif;
    }
    print_message("%s: %d of %d that break a site are named, and %d of %d others are not\n", model,
                  right[true], cases[true], right[false], cases[false]);
    for (int breaks = 0; breaks < 2; breaks++)
        assert_int_in_range(right[breaks], ceil(0.95 * cases[breaks]), cases[breaks]);
    clift_motif_set_release(&set);
}

static void variants_make_and_break_planted_sites(void **state)
{
    (void)state;
    for (int is_profile = 0; is_profile < 2; is_profile++)
        check_variants("demo/model.h5", is_profile, read_sites(), false);
}

static void a_site_that_the_model_ignores_is_not_broken(void **state)
{
    (void)state;
    site gata1[VARIED_SITES], *next = gata1;
    for (const site *s = read_sites(); next < gata1 + VARIED_SITES; s++)
        if (strcmp(s->name, "GATA1") == 0)
            *next++ = *s;
    check_variants("demo-study/no-gata1.h5", false, gata1, true);
}

/* The second allele breaks a GATA1 site, and gains `elsewhere` far from it. */
static const clift_motif *name_broken_site(const clift_motif_set *set, float site_score,
                                           float elsewhere)
{
    uint8_t bases[2][LENGTH] = {0};
    float scores[2][LENGTH][4] = {0};

    for (int i = 0, at = LENGTH / 2 - 3; i < 8; i++, at++) {
        bases[0][at] = bases[1][at] = (uint8_t)("02030020"[i] - '0'); /* AGATAAGA */
        scores[0][at][bases[0][at]] = site_score / 8;
    }
    bases[1][LENGTH / 2] = 1;
    scores[1][0][0] = elsewhere;
    const clift_scored_allele alleles[] = {{bases[0], *scores[0], 1}, {bases[1], *scores[1], 1}};
    return clift_name_variant(set, alleles, LENGTH, false).site.motif;
}

static void a_variant_is_named_only_if_the_site_explains_an_effect(void **state)
{
    (void)state;
    clift_motif_set set = make_set(TABLE, true);
    const clift_motif *gata1 = &set.motifs[DECOYS + 1];

    assert_ptr_equal(name_broken_site(&set, 0.06F, 0), gata1);
    assert_ptr_equal(name_broken_site(&set, -1, -0.5F), gata1);
    assert_null(name_broken_site(&set, 0.04F, 0));
    assert_null(name_broken_site(&set, 1, 0.9F)); /* little effect is left */
    assert_null(name_broken_site(&set, 1, 2));    /* the prediction rises */
    clift_motif_set_release(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planted_sites_get_their_names),
        cmocka_unit_test(most_sites_stay_unnamed_without_their_motifs),
        cmocka_unit_test(only_stretches_that_stand_out_are_found),
        cmocka_unit_test(variants_make_and_break_planted_sites),
        cmocka_unit_test(a_site_that_the_model_ignores_is_not_broken),
        cmocka_unit_test(a_variant_is_named_only_if_the_site_explains_an_effect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
