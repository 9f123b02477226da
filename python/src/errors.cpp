#include "bindings.hpp"

namespace coreyard::python {
namespace {

void raise_op_error(const char* type, const Error& error) {
  const nb::object instance =
      nb::module_::import_("coreyard.errors").attr(type)(nb::none(), nb::none(), error.what());
  PyErr_SetObject(instance.type().ptr(), instance.ptr());
}

/// To the types that TensorFlow raises in the same case.
void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const UnknownDevice& error) {
    raise_op_error("InvalidArgumentError", error);
  } catch (const BadOperands& error) {
    raise_op_error("InvalidArgumentError", error);
  } catch (const InvalidArgument& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const AlreadyStarted& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  } catch (const NotFound& error) {
    raise_op_error("NotFoundError", error);
  } catch (const OutOfMemory& error) {
    raise_op_error("ResourceExhaustedError", error);
  } catch (const UnavailableAccelerator& error) {
    raise_op_error("UnavailableError", error);
  } catch (const Error& error) {
    raise_op_error("InternalError", error);
  }
}

}  // namespace

void bind_errors() { nb::register_exception_translator(translate); }

}  // namespace coreyard::python
