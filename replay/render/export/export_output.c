#include "replay/render/export/export_output.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <glib.h>

void export_output_init(struct export_output *output, FILE *stream, const char *title,
                        bool compresses)
{
    output->stream = stream;
    output->title = title;
    output->at = output->buffer;
    if (!compresses)
        return;
    /* libarchive's "raw" format is a single entry with nothing around it. */
    struct archive *gzip = output->gzip = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_filetype(entry, AE_IFREG);
    if (archive_write_set_format_raw(gzip) < 0 || archive_write_add_filter_gzip(gzip) < 0 ||
        archive_write_set_options(gzip, "gzip:compression-level=2,gzip:!timestamp") < 0 ||
        archive_write_set_bytes_in_last_block(gzip, 1) < 0 ||
        archive_write_open_FILE(gzip, stream) < 0 || archive_write_header(gzip, entry) < 0)
        output->fault = ENOTSUP;
    archive_entry_free(entry);
}

void export_output_clear(struct export_output *output)
{
    archive_write_free(output->gzip);
}

void export_output_flush(struct export_output *output)
{
    size_t size = (size_t)(output->at - output->buffer);
    if (!output->fault && (output->gzip ? archive_write_data(output->gzip, output->buffer, size) < 0
                                        : fwrite(output->buffer, 1, size, output->stream) != size))
        output->fault = errno ? errno : EIO;
    output->size += size;
    output->at = output->buffer;
}

int export_output_check(const struct export_output *output, struct error *error)
{
    if (!output->fault)
        return 0;
    error->is_fatal = true;
    return fail(error, "cannot write %s: %s", output->title, g_strerror(output->fault));
}

int export_output_finish(struct export_output *output, struct error *error)
{
    export_output_flush(output);
    if (output->gzip && archive_write_close(output->gzip) < 0 && !output->fault)
        output->fault = errno ? errno : EIO;
    return export_output_check(output, error);
}
