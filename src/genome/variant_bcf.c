/* BCF, through htslib. */
#include <errno.h>
#include <htslib/hfile.h>
#include <htslib/vcf.h>
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/lines.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/read_error.h"
#include "base/util.h"
#include "genome/variant_file.h"

static const char *const HEADINGS[] = {"CHROM", "POS", "ID", "REF", "ALT"};

/* htslib fails alike for both causes, so errno is cleared before each read. */
static clift_status fail_reading(clift_error *err)
{
    if (clift_read_has_failed())
        return clift_fail_to_read(err);
    return clift_fail(err, CLIFT_EFORMAT, "the BCF is truncated or damaged; copy the file again");
}

/* Leaves *out null for any other format. */
static clift_status open_bcf(const char *path, htsFile **out, clift_error *err)
{
    htsFormat format = {0};
    hFILE *file;

    *out = NULL;
    const clift_path_kind kind = clift_path_probe("%s", path);
    if (kind == CLIFT_PATH_UNREADABLE)
        return clift_fail(err, CLIFT_EIO, "cannot open: %s", strerror(errno));
    if (kind != CLIFT_PATH_FILE) /* peeking would consume a pipe's text */
        return CLIFT_OK;
    clift_status status = clift_hfile_open(path, &file, err);
    if (status)
        return status;
    errno = 0;
    if (hts_detect_format(file, &format) && herrno(file))
        status = clift_fail(err, CLIFT_EIO, "cannot read: %s", strerror(herrno(file)));
    else if (format.format == bcf && !(*out = hts_hopen(file, "variants", "r")))
        status = fail_reading(err);
    if (!*out)
        hclose_abruptly(file);
    return status;
}

/* `text` gets the row's text, and `cut` its fields. */
static clift_status describe(const bcf_hdr_t *header, bcf1_t *variant, kstring_t *text,
                             kstring_t *cut, clift_text_row *row, clift_error *err)
{
    if (variant->errcode || bcf_unpack(variant, BCF_UN_STR) || variant->n_allele < 1 ||
        !bcf_seqname(header, variant))
        return fail_reading(err);
    char *const *alleles = variant->d.allele;
    bool fits = ksprintf(ks_clear(text), "%s\t%" PRId64 "\t%s\t%s\t%s",
                         bcf_seqname(header, variant), variant->pos + 1, variant->d.id, alleles[0],
                         variant->n_allele > 1 ? alleles[1] : ".") >= 0;
    for (int i = 2; i < variant->n_allele; i++)
        fits = fits && ksprintf(text, ",%s", alleles[i]) >= 0;
    if (!fits || kputs(text->s, ks_clear(cut)) < 0)
        return clift_out_of_memory(err);
    row->text = text->s;
    char *rest = cut->s;
    for (int column = 0; column < row->count; column++)
        row->fields[column] = strsep(&rest, "\t");
    return CLIFT_OK;
}

static int read_record(htsFile *file, const bcf_hdr_t *header, bcf1_t *variant)
{
    errno = 0;
    return bcf_read(file, header, variant);
}

static clift_status read_records(htsFile *file, const bcf_hdr_t *header,
                                 const clift_observer *observer, clift_row_visitor *visit,
                                 void *context, clift_error *err)
{
    bcf1_t *variant = bcf_init();
    kstring_t text = KS_INITIALIZE, cut = KS_INITIALIZE;
    clift_text_row row = {.text = "", .count = CLIFT_COUNT(HEADINGS)};

    for (int column = 0; column < CLIFT_TEXT_COLUMNS; column++)
        row.fields[column] = column < row.count ? HEADINGS[column] : "";
    clift_status status = variant ? visit(&row, context, err) : clift_out_of_memory(err);
    for (int outcome; !status && (outcome = read_record(file, header, variant)) != -1;) {
        row.line++;
        status = outcome ? fail_reading(err) : describe(header, variant, &text, &cut, &row, err);
        if (status || (status = visit(&row, context, err)))
            clift_error_prefix(err, "record %" PRId64, row.line);
        else
            status = clift_log_progress(observer, "reading variants", row.line, row.line, err);
    }
    ks_free(&text);
    ks_free(&cut);
    bcf_destroy(variant);
    return status;
}

clift_status clift_variant_bcf_read(const char *path, const clift_observer *observer, bool *is_bcf,
                                    clift_row_visitor *visit, void *context, clift_error *err)
{
    htsFile *file;
    clift_status status = open_bcf(path, &file, err);

    if (!(*is_bcf = file != NULL))
        return status;
    bcf_hdr_t *header = hts_check_EOF(file) > 0 ? bcf_hdr_read(file) : NULL;
    status = header ? read_records(file, header, observer, visit, context, err) : fail_reading(err);
    bcf_hdr_destroy(header);
    hts_close(file);
    return status;
}
