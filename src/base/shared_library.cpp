#include "base/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include "base/files.hpp"

namespace coreyard {

SharedLibrary::SharedLibrary(const char* name) : handle_(dlopen(name, RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_ == nullptr) error_ = dlerror();
}

bool SharedLibrary::exists(const char* name) {
  // Under RTLD_NOLOAD glibc still searches, and sets an error only if the search fails.
  dlerror();
  if (void* loaded = dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) {
    dlclose(loaded);
    return true;
  }
  return dlerror() == nullptr;
}

std::string SharedLibrary::path() const {
  link_map* map = nullptr;
  if (handle_ == nullptr || dlinfo(handle_, RTLD_DI_LINKMAP, &map) != 0) return {};
  return real_path(map->l_name).value_or(map->l_name);
}

void* SharedLibrary::find(const char* symbol) const {
  return handle_ != nullptr ? dlsym(handle_, symbol) : nullptr;
}

}  // namespace coreyard
