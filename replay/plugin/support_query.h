/* Answers babeltrace.support-info and babeltrace.trace-infos. */
#ifndef ROCM_LTTNG_PLUGIN_SUPPORT_QUERY_H
#define ROCM_LTTNG_PLUGIN_SUPPORT_QUERY_H

#include <babeltrace2/babeltrace.h>

bt_component_class_query_method_status answer_query(bt_self_component_class_source *class,
                                                    bt_private_query_executor *executor,
                                                    const char *object, const bt_value *parameters,
                                                    void *data, const bt_value **result);

#endif
