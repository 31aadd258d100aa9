#include "gst-plugin/elements.h"

#define PACKAGE "gst-svgraph"

static gboolean plugin_init(GstPlugin *plugin) {
  GST_DEBUG_CATEGORY_INIT(gst_svg_debug, "svgraph", 0, "Steps and moments of narrated video");
  return gst_element_register(plugin, "svgencode", GST_RANK_NONE, gst_svg_encode_get_type()) &&
         gst_element_register(plugin, "svgparse", GST_RANK_NONE, gst_svg_parse_get_type()) &&
         gst_svg_parse_register_type_finder(plugin);
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, svgraph,
                  "Finds the steps of narrated video, and described moments in it", plugin_init,
                  SV_VERSION, "MIT/X11", PACKAGE, "Unknown package origin")
