#include "cuda/visibility.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "base/text.hpp"
#include "cuda/state.hpp"

namespace fake_nvidia {
namespace {

using Gpus = std::vector<const Gpu*>;

Gpus ordered_cards(const Hardware& machine, std::string_view order) {
  require(order == "FASTEST_FIRST" || order == "PCI_BUS_ID", CUDA_ERROR_INVALID_DEVICE);
  Gpus cards;
  for (const Gpu& card : machine.cards) cards.push_back(&card);
  if (order == "FASTEST_FIRST") {
    std::stable_sort(cards.begin(), cards.end(), [](const Gpu* left, const Gpu* right) {
      return std::tie(left->capability, left->memory_bytes) >
             std::tie(right->capability, right->memory_bytes);
    });
  }
  return cards;
}

bool is_uuid(std::string_view entry) {
  return entry.starts_with("GPU-") || entry.starts_with("MIG-");
}

/// The driver reads an index as strtoul does, and keeps its low 32 bits.
const Gpu* find_by_index(const Gpus& cards, const std::string& entry) {
  char* end = nullptr;
  const auto index = static_cast<std::uint32_t>(std::strtoul(entry.c_str(), &end, 10));
  return end != entry.c_str() && index < cards.size() ? cards[index] : nullptr;
}

/// Dashes and case do not count, nor does anything after the 32nd digit, nor which prefix it has.
const Gpu* find_by_uuid(const Gpus& cards, const std::string& entry) {
  if (!is_uuid(entry)) return nullptr;
  std::string digits = coreyard::lowercase(entry.substr(4));
  std::erase(digits, '-');
  digits = digits.substr(0, 32);
  Gpus matches;
  for (const Gpu* card : cards) {
    if (card->digits.starts_with(digits)) matches.push_back(card);
    for (const Gpu& slice : card->slices) {
      if (slice.digits.starts_with(digits)) matches.push_back(&slice);
    }
  }
  return matches.size() == 1 && !digits.empty() ? matches[0] : nullptr;
}

/// The first entry decides between indices and UUIDs, and the first bad one ends the list.
Gpus apply_mask(const Gpus& cards, std::string_view mask) {
  const auto find = is_uuid(mask) ? find_by_uuid : find_by_index;
  Gpus named;
  for (const std::string_view entry : coreyard::split(mask, ',')) {
    const Gpu* gpu = find(cards, std::string(entry));
    if (gpu == nullptr) break;
    require(std::count(named.begin(), named.end(), gpu) == 0, CUDA_ERROR_INVALID_DEVICE);
    named.push_back(gpu);
  }
  return named;
}

/// From NVIDIA's MIG user guide: a card in MIG mode stands for its slices, slices hide whole GPUs,
/// and before R570 a process gets only one.
Gpus apply_mig_rules(const Gpus& named, int driver_branch) {
  Gpus whole;
  Gpus slices;
  const auto add_slice = [&](const Gpu* slice) {
    if (std::count(slices.begin(), slices.end(), slice) == 0) slices.push_back(slice);
  };
  for (const Gpu* gpu : named) {
    for (const Gpu& slice : gpu->slices) add_slice(&slice);
    if (gpu->is_slice()) {
      add_slice(gpu);
    } else if (!gpu->mig_enabled) {
      whole.push_back(gpu);
    }
  }
  slices.resize(std::min<std::size_t>(slices.size(), driver_branch >= 570 ? 64 : 1));
  return slices.empty() ? whole : slices;
}

}  // namespace

Gpus visible_gpus(const Hardware& machine, const char* mask, const char* order) {
  Gpus gpus = ordered_cards(machine, order != nullptr ? order : "FASTEST_FIRST");
  if (mask != nullptr) gpus = apply_mask(gpus, mask);
  gpus = apply_mig_rules(gpus, machine.driver_branch);
  require(!gpus.empty(), CUDA_ERROR_NO_DEVICE);
  return gpus;
}

}  // namespace fake_nvidia
