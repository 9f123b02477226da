#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coreyard/machine.hpp"

// What the vendors' visibility variables have in common.

namespace coreyard {

/// What one variable lets through.
struct Selection {
  std::vector<std::size_t> positions;  ///< In the list that it was applied to, in the new order.
  std::string complaint;               ///< Set where part of it has no effect.
};

/// Marks the GPUs that `selection` leaves out as hidden by `variable`, and returns the others in
/// their new order, numbered and marked visible.
std::vector<Gpu*> apply_selection(const std::vector<Gpu*>& gpus, const Selection& selection,
                                  const std::string& variable);

/// A selection of everything, in order.
Selection select_all(std::size_t count);

/// The complaint for an entry that ends a list. Empty for the idioms that hide all on purpose.
std::string ends_at(std::string_view mask, std::string_view entry);

/// Adds the selection's complaint, if it has one, as a warning.
void report_complaint(Machine& machine, Vendor vendor, const std::string& variable,
                      const Selection& selection);

/// The position of the only item for which `matches` holds.
template <typename Matches>
std::optional<std::size_t> only_match(const std::vector<Gpu*>& gpus, Matches matches) {
  std::optional<std::size_t> found;
  for (std::size_t position = 0; position < gpus.size(); ++position) {
    if (!matches(*gpus[position])) continue;
    if (found) return std::nullopt;
    found = position;
  }
  return found;
}

/// The GPUs of `vendor` that its runtime can reach: those not yet marked as out of sight.
std::vector<Gpu*> reachable_gpus(Machine& machine, Vendor vendor);

}  // namespace coreyard
