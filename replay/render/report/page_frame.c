#include "replay/render/report/page_frame.h"

enum {
    FAULTS_MAX = 5
};

void page_begin(FILE *out, const char *title)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>",
          out);
    html_text(out, title, HTML_NAME);
    fprintf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<h1>", html_style);
    html_text(out, title, HTML_NAME);
    fputs("</h1>\n", out);
}

void page_end(FILE *out, const char *commands)
{
    fprintf(out,
            "<footer>Written by rocm-lttng " ROCM_LTTNG_VERSION
            ". For the exact figures, run %s.</footer>\n</body>\n</html>\n",
            commands);
}

/* The reader of the page never saw the command, nor its warnings. */
void page_write_caveats(FILE *out, const struct driver *driver, const char *filters)
{
    const struct read_stats *stats = &driver->stats;
    unsigned faults = stats->faults ? stats->faults->len : 0;
    if (!*filters && !read_stats_is_partial(stats) && !driver->warnings->len)
        return;
    fputs("<div class=\"warning\" id=\"caveats\">\n", out);
    if (*filters) {
        fputs("<p>Filtered by <code>", out);
        html_text(out, filters, HTML_TOOLTIP);
        fprintf(out, "</code>. Rows left out: %s. They still explain idle time.</p>\n",
                label_count(stats->filtered).text);
    }
    if (stats->rejections)
        fprintf(out, "<p>Unsound rows, which are in no figure: %s.</p>\n",
                label_count(read_stats_total_rejected(stats)).text);
    for (unsigned i = 0; i < MIN(faults, FAULTS_MAX); i++) {
        const struct fault *fault = &g_array_index(stats->faults, struct fault, i);
        fputs("<p><code>", out);
        html_text(out, fault->input, HTML_NAME);
        fputs("</code>: ", out);
        html_text(out, fault->message, HTML_SENTENCE);
        fputs("</p>\n", out);
    }
    if (faults > FAULTS_MAX)
        fprintf(out, "<p>More faults in files: %s.</p>\n", label_count(faults - FAULTS_MAX).text);
    for (unsigned i = 0; i < MIN(driver->warnings->len, FAULTS_MAX); i++) {
        fputs("<p>Warning: ", out);
        html_text(out, g_array_index(driver->warnings, struct data_warning, i).message,
                  HTML_TOOLTIP);
        fputs("</p>\n", out);
    }
    if (driver->warnings->len > FAULTS_MAX)
        fprintf(out, "<p>More warnings: %s.</p>\n",
                label_count(driver->warnings->len - FAULTS_MAX).text);
    fputs("</div>\n", out);
}

void page_tiles_begin(FILE *out)
{
    fputs("<div class=\"tiles\" id=\"figures\">\n", out);
}

void page_tile(FILE *out, const char *words, struct label figure)
{
    fprintf(out, "<div class=\"tile\"><small>%s</small><b>%s</b></div>\n", words, figure.text);
}

void page_tiles_end(FILE *out)
{
    fputs("</div>\n", out);
}
