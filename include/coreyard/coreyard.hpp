#pragma once

#include "coreyard/backend.hpp"
#include "coreyard/cpu_list.hpp"
#include "coreyard/dtype.hpp"
#include "coreyard/errors.hpp"
#include "coreyard/machine.hpp"
#include "coreyard/version.hpp"
