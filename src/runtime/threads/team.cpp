#include "runtime/threads/team.hpp"

#include <algorithm>
#include <utility>

#include "runtime/threads/crew.hpp"

namespace coreyard {
namespace {

// Enough that a thread that is slow or late holds up little, and few enough that taking them is
// cheap. The cap keeps the counts of all jobs together within an int.
constexpr std::size_t pieces_per_thread = 16;
constexpr std::size_t max_pieces = 1 << 16;

std::size_t divide_up(std::size_t count, std::size_t by) { return (count - 1) / by + 1; }

}  // namespace

Team::Team(int threads, CpuList cpus, bool exclusive)
    : threads_(std::max(threads, 1)),
      cpus_(std::move(cpus)),
      mask_(cpus_),
      exclusive_(exclusive && !cpus_.empty()) {}

Team::~Team() {
  if (const auto* crew = crew_.find()) (*crew)->dismiss();
}

void Team::parallel_for(std::size_t count, std::size_t grain, RangeFunction body) {
  if (count == 0) return;
  if (!exclusive_) return share(count, grain, body);
  const Confinement confinement(mask_);
  share(count, grain, body);
}

void Team::share(std::size_t count, std::size_t grain, RangeFunction body) {
  if (threads_ == 1 || count == 1 || count <= grain) return body(0, count);
  const std::size_t pieces = std::min(threads_ * pieces_per_thread, max_pieces);
  const std::size_t length = std::max(grain, divide_up(count, pieces));
  // A copy, because the body may destroy this team.
  const std::shared_ptr<Crew> crew = crew_.get([this] { return start_crew(); });
  crew->run({body, count, length, static_cast<int>(divide_up(count, length))});
}

std::shared_ptr<Crew> Team::start_crew() const {
  auto crew = std::make_shared<Crew>();
  // The first CPU is left to the caller.
  const bool one_each = exclusive_ && std::cmp_less_equal(threads_, cpus_.size());
  for (int worker = 1; worker < threads_; ++worker) {
    if (!crew->hire(one_each ? CpuList({cpus_.begin()[worker]}) : cpus_)) break;
  }
  return crew;
}

}  // namespace coreyard
