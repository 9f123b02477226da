#include <coreyard/coreyard.hpp>
#include <iostream>

int main() {
  std::cout << coreyard::to_json(coreyard::discover_machine());
  try {
    coreyard::parse_machine("{}");
  } catch (const coreyard::InvalidArgument&) {
    return 0;
  }
  return 1;
}
