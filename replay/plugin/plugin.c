/* The Babeltrace 2 plugin `rocm`, and its one component class, source.rocm.RocmSource. */
#include "replay/plugin/iterator.h"
#include "replay/plugin/plugin_log.h"
#include "replay/plugin/source.h"
#include "replay/plugin/support_query.h"

static bt_component_class_initialize_method_status
initialize(bt_self_component_source *self,
           bt_self_component_source_configuration *configuration G_GNUC_UNUSED,
           const bt_value *parameters, void *data G_GNUC_UNUSED)
{
    bt_self_component *component = bt_self_component_source_as_self_component(self);
    struct error error = {0};
    struct source_component *source = source_open(parameters, &error);
    if (!source) {
        report_error((struct error_reporter){.component = component}, &error);
        return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
    }
    if (bt_self_component_source_add_output_port(self, SOURCE_PORT, NULL, NULL)) {
        source_close(source);
        return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
    }
    bt_self_component_set_data(component, source);
    return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static void finalize(bt_self_component_source *self)
{
    source_close(bt_self_component_get_data(bt_self_component_source_as_self_component(self)));
}

/* A graph that reads CTF 2 needs version 1 of the message protocol from all its components. */
static bt_component_class_get_supported_mip_versions_method_status
get_mip_versions(bt_self_component_class_source *class G_GNUC_UNUSED,
                 const bt_value *parameters G_GNUC_UNUSED, void *data G_GNUC_UNUSED,
                 bt_logging_level level G_GNUC_UNUSED, bt_integer_range_set_unsigned *versions)
{
#ifdef HAVE_MIP_1
    MUST(!bt_integer_range_set_unsigned_add_range(versions, 0, 1));
#else
    MUST(!bt_integer_range_set_unsigned_add_range(versions, 0, 0));
#endif
    return BT_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD_STATUS_OK;
}

#define FILTER_HELP(key, spelling, value, help) spelling "\n" help "\n\n"

static const char help[] = "db-path\nA file, a folder or a package.\n\n"
                           "db-paths\nSeveral: an array, or a string with commas.\n\n"
                           "align-with\nTake the clock of these LTTng traces.\n\n"
                           "explain, system, shift, allow-mismatch, host, jobs, strict, temp-dir\n"
                           "As the options of rocm-lttng replay.\n\n" FILTER_KEYS(
                               FILTER_HELP) "A list is an array, or a string with commas.";

/* Babeltrace 2.0's macro neither declares nor exports the functions that it defines. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC visibility push(default)
BT_PLUGIN_MODULE()
#pragma GCC visibility pop

BT_PLUGIN(rocm);
BT_PLUGIN_DESCRIPTION("The output of AMD's ROCm profilers");
BT_PLUGIN_AUTHOR("The rocm-lttng authors");
BT_PLUGIN_LICENSE("MIT");
BT_PLUGIN_VERSION(VERSION_MAJOR, VERSION_MINOR, VERSION_PATCH, NULL);

BT_PLUGIN_SOURCE_COMPONENT_CLASS(RocmSource, iterator_next);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_DESCRIPTION(RocmSource,
                                             "Read ROCm's databases and logs in time order.");
BT_PLUGIN_SOURCE_COMPONENT_CLASS_HELP(RocmSource, help);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_INITIALIZE_METHOD(RocmSource, initialize);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_FINALIZE_METHOD(RocmSource, finalize);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_QUERY_METHOD(RocmSource, answer_query);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_GET_SUPPORTED_MIP_VERSIONS_METHOD(RocmSource, get_mip_versions);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD(RocmSource,
                                                                          iterator_initialize);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_FINALIZE_METHOD(RocmSource,
                                                                        iterator_finalize);
BT_PLUGIN_SOURCE_COMPONENT_CLASS_MESSAGE_ITERATOR_CLASS_SEEK_BEGINNING_METHODS(
    RocmSource, iterator_seek_beginning, NULL);
