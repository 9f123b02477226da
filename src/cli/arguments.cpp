#include "cli/arguments.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "coreyard/errors.hpp"
#include "coreyard/version.hpp"

namespace coreyard::cli {
namespace {

constexpr const char* about = R"(Which CPUs and GPUs this process may use, and whether they compute.
With no command: the devices, the backend that "best" picks, and a sum on it.
)";

constexpr const char* examples = R"(Examples:
  coreyard                              devices, best backend, 1.0 + 2.0
  coreyard devices --json > node.json   save this machine's description
  coreyard check --backend cuda         prove and time each NVIDIA GPU

Exit status: 0 fine, 1 a failed check or an unavailable backend, 2 bad usage or
input. A GPU driver gets 15 seconds to answer, or COREYARD_DRIVER_TIMEOUT.)";

constexpr const char* devices_examples = R"(Examples:
  coreyard devices                      what this process may use
  coreyard devices --json > node.json   the machine file, with each GPU's UUID
  coreyard devices --machine node.json  show that file somewhere else
  coreyard devices --sysroot capture/   read copies of /proc and /sys)";

constexpr const char* check_examples = R"(Examples:
  coreyard check                        the CPU and every visible GPU
  coreyard check --backend cuda         fails, saying why, without a usable GPU
  coreyard check --backend opencl --json)";

CLI::Option* add_text(CLI::App& command, const char* flag, const char* kind,
                      std::optional<std::string>& value, const char* help) {
  return command
      .add_option_function<std::string>(
          flag, [&value](const std::string& text) { value = text; }, help)
      ->type_name(kind);
}

}  // namespace

Request parse_arguments(int argc, const char* const* argv) {
  Request request;
  CLI::App program(about, "coreyard");
  program.get_formatter()->column_width(22);
  program.get_formatter()->label("SUBCOMMAND", "COMMAND");
  program.require_subcommand(0, 1)->footer(examples);
  program.set_version_flag("--version", fmt::format("coreyard {}", version()),
                           "Print the version and exit");
  const auto add_json_flag = [&](CLI::App& command) {
    command.add_flag_callback(
        "--json", [&] { request.json = true; }, "Print one JSON document instead of text");
  };
  add_json_flag(program);
  const auto add_command = [&](const char* name, const char* help, const char* footer,
                               auto& options) -> CLI::App& {
    CLI::App& command = *program.add_subcommand(name, help)->group("Commands")->footer(footer);
    command.callback([&] { request.command = options; });
    add_json_flag(command);
    return command;
  };

  ListDevices listing;
  CLI::App& devices = add_command("devices", "List CPUs, GPUs, limits and driver problems",
                                  devices_examples, listing);
  add_text(devices, "--sysroot", "DIR", listing.sysroot, "Read /proc and /sys under DIR");
  add_text(devices, "--machine", "FILE", listing.machine_file,
           "Read a machine file; - is standard input");

  CheckDevices checking;
  CLI::App& check = add_command("check", "Copy, add and verify on each device, and time it",
                                check_examples, checking);
  add_text(check, "--backend", "NAME", checking.backend, "cpu, cuda, rocm, intel, opencl or best");

  try {
    program.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return {ShowText{program.help()}};
  } catch (const CLI::CallForVersion& text) {
    return {ShowText{fmt::format("{}\n", text.what())}};
  } catch (const CLI::ParseError& error) {
    throw InvalidArgument(fmt::format("{}. See coreyard --help.", error.what()));
  }
  if (listing.sysroot && listing.machine_file) {
    throw InvalidArgument("--sysroot and --machine each name a machine. Give one of them.");
  }
  return request;
}

}  // namespace coreyard::cli
