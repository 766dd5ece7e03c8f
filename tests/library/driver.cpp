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

void obey(const std::string& verb, const std::string& text, api::Settings& settings,
          std::optional<api::Loader>& loader) {
  if (verb == "option") {
    settings.options.push_back(text);
  } else if (verb == "variable") {
    settings.variables[text.substr(0, text.find('='))] = text.substr(text.find('=') + 1);
  } else if (verb == "program") {
    settings.program = text;
  } else if (verb == "listen") {
    settings.on_line = [](std::string_view line) { std::cout << "line: " << line << '\n'; };
  } else if (verb == "load" || verb == "update" || verb == "stream") {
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
    const auto result = loader.value().finish();
    print(result);
    std::cout << "job " << result.job_id << '\n';
  } else {
    loader.reset();
  }
}

}  // namespace

int main() {
  api::Settings settings{.name = "night", .variables = {{"TargetTable", "t"}, {"ErrorLimit", "3"}}};
  std::optional<api::Loader> loader;
  for (std::string verb, text; std::cin >> verb && std::getline(std::cin, text);) {
    try {
      obey(verb, text.empty() ? text : text.substr(1), settings, loader);
    } catch (const api::Error& error) {
      std::cout << error.what() << '\n';
      print(error.result);
    } catch (const std::invalid_argument& error) {
      std::cout << "wrong argument: " << error.what() << '\n';
    }
    std::cout << verb << " done\n" << std::flush;
  }
  return 0;
}
