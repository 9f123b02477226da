// Every other file includes only fmt's light header, which leaves one function undefined. It is
// compiled here, so that nothing needs libfmt.so at run time.

#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace coreyard {

[[gnu::used]] std::string (*const keep_vformat)(fmt::string_view, fmt::format_args) = &fmt::vformat;

}  // namespace coreyard
