#include "runtime/threads/waiting.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace coreyard {

void sleep_on(const Futex& word, std::uint32_t value,
              std::optional<std::chrono::nanoseconds> timeout) {
  const auto nanoseconds = timeout ? timeout->count() : 0;
  const timespec span{.tv_sec = nanoseconds / std::nano::den,
                      .tv_nsec = nanoseconds % std::nano::den};
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, timeout ? &span : nullptr);
}

void wake(const Futex& word, int sleepers) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, sleepers);
}

}  // namespace coreyard
