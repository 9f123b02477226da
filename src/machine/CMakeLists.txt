coreyard_module(machine_file
  SOURCES names.cpp file/field.cpp file/reader.cpp file/typed_json.cpp file/writer.cpp
  USES coreyard_base)
