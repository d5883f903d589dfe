/* The HTML around a report's content. */
#include "tools/report/content.h"

#define INCLUDE(file) ".incbin \"" CLIFT_PAGE_DIR "/" file "\"\n"

/* The scripts share one scope, in this order. They are formatted with prettier --print-width 100.
 */
// clang-format off
__asm__(".pushsection .rodata\n"
        "clift_page_style:\n" INCLUDE("style.css") ".byte 0\n"
        "clift_page_script:\n"
        INCLUDE("elements.js") INCLUDE("tracks.js") INCLUDE("logos.js") INCLUDE("boxes.js")
        INCLUDE("outputs.js") INCLUDE("figure.js") INCLUDE("viewer.js") INCLUDE("gallery.js")
        INCLUDE("lanes.js") INCLUDE("regions.js") INCLUDE("footprints.js")
        INCLUDE("variant_tracks.js") INCLUDE("effect_plots.js") INCLUDE("variants.js")
        INCLUDE("variant_study.js") INCLUDE("marginals.js") INCLUDE("evaluation.js")
        INCLUDE("main.js") ".byte 0\n"
        ".popsection");
// clang-format on
extern const char clift_page_style[] __attribute__((visibility("hidden")));
extern const char clift_page_script[] __attribute__((visibility("hidden")));

/* The policy has the browser refuse any request, and any string that would become markup. */
static const char HEAD[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; require-trusted-types-for 'script'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>clift report</title>\n";

/* Escapes <, so that no text can close the script element. In JSON it is only in strings. */
static int write_json(const char *text, size_t size, void *file)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] == '<')
            fputs("\\u003c", file);
        else
            putc_unlocked(text[i], file);
    return 0;
}

clift_status clift_write_page(const json_t *content, FILE *file, clift_error *err)
{
    fprintf(file,
            "%s<style>\n%s</style>\n<body>\n<noscript>This report needs JavaScript.</noscript>\n"
            "<script type=\"application/json\" id=\"content\">",
            HEAD, clift_page_style);
    if (json_dump_callback(content, write_json, file, JSON_COMPACT | JSON_REAL_PRECISION(15)))
        return clift_out_of_memory(err);
    fprintf(file, "</script>\n<script type=\"module\">\n%s</script>\n", clift_page_script);
    return CLIFT_OK;
}
