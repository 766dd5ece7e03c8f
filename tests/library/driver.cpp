// Calls the library as the lines on standard input say, for tests/e2e/test_library.py.
#include <convoy/convoy.h>

#include <iostream>

namespace {

namespace api = convoy::api;

void print(const api::Result& result) {
  const auto& rows = result.rows;
  std::cout << "exit " << result.exit_code << ": " << rows.read << ' ' << rows.applied << ' '
            << rows.rejected << '\n';
}

void obey(const std::string& verb, const std::string& text, std::optional<api::Loader>& loader) {
  const api::Settings settings{.name = "night",
                               .variables = {{"TargetTable", "t"}, {"ErrorLimit", "3"}}};
  if (verb == "load" || verb == "update" || verb == "stream") {
    loader.emplace(verb == "load"     ? api::Operator::Load
                   : verb == "update" ? api::Operator::Update
                                      : api::Operator::Stream,
                   std::vector{text}, std::vector<std::string>{"id", "v"}, settings);
  } else if (verb == "run") {
    print(api::run(text, settings));
  } else if (verb == "export") {
    api::Exporter exporter(text, {});
    std::cout << exporter.columns().size() << " columns\n";
    while (const auto row = exporter.next()) {
      for (const auto& value : *row) std::cout << (value ? '[' + *value + ']' : "-");
      std::cout << '\n';
    }
    print(exporter.result());
  } else if (verb == "put") {
    for (int id = std::stoi(text); id <= std::stoi(text.substr(text.find(' '))); ++id) {
      loader.value().put({std::to_string(id), std::string(100, 'v')});
    }
  } else if (verb == "odd") {
    for (const auto& value : {api::Value(), api::Value(""), api::Value("\"|\r\n\\N\"é ")}) {
      loader.value().put({text, value});
    }
  } else if (verb == "checkpoint") {
    loader.value().checkpoint();
  } else if (verb == "finish") {
    print(loader.value().finish());
  } else {
    loader.reset();
  }
}

}  // namespace

int main() {
  std::optional<api::Loader> loader;
  for (std::string verb, text; std::cin >> verb && std::getline(std::cin, text);) {
    try {
      obey(verb, text.empty() ? text : text.substr(1), loader);
    } catch (const api::Error& error) {
      std::cout << error.what() << '\n';
      print(error.result);
    }
    std::cout << verb << " done" << std::endl;
  }
  return 0;
}
