# Records and selects RSpec's examples. It adds no formatter, so the user's stay as they are.
require "json"

module CompoundRecording
  FOLDER = ENV["COMPOUND_RECORDING"].to_s
  LONGEST_MESSAGE = 8000

  class << self
    attr_reader :selection

    def start
      @selection = JSON.parse(File.read(File.join(FOLDER, "selection.json"), encoding: "UTF-8"))
      @results = File.open(File.join(FOLDER, "#{Process.pid}.jsonl"), "a")
      @results.sync = true
      @names = {}
      ENV["COMPOUND_INSIDE_RUNNER"] = "1"
      @configuration = RSpec.configuration
      @configuration.singleton_class.prepend(Configuration)
      @configuration.filter_manager.singleton_class.prepend(Filter) if selection
      RSpec::Core::Reporter.prepend(Reporter)
    end

    # A spec may run examples of its own, under a configuration of its own.
    def outermost?
      RSpec.configuration.equal?(@configuration)
    end

    def real_path(file)
      File.exist?(file) ? File.realpath(file) : file
    end

    # Named in the order of their definition, whatever order they run in.
    def name_examples
      seen = Hash.new(0)
      RSpec.world.example_groups.flat_map(&:descendants).flat_map(&:examples).each do |example|
        file = real_path(example.metadata[:rerun_file_path])
        groups = example.example_group.parent_groups.reverse.map(&:description)
        name = [*groups, title(example)].join("::")
        count = seen[[file, name]] += 1
        @names[example] = [file, count > 1 ? "#{name} ##{count}" : name]
      end
    end

    # RSpec describes a one-liner only once it has run, so its source stands in.
    def title(example)
      written = example.metadata[:description].to_s
      return written unless written.empty?

      File.readlines(example.metadata[:absolute_file_path])[example.metadata[:line_number] - 1].strip
    rescue StandardError
      "example"
    end

    def selected?(example)
      file, name = @names[example]
      !(selection.fetch(file, []) & [name, ""]).empty?
    end

    def record(example, outcome, error = nil)
      write(*@names[example], outcome, error) if @names.key?(example)
    end

    def write(file, name, outcome, error)
      record = { file: file, name: name, outcome: outcome, selectable: true }
      if error
        places = (error.backtrace || []).grep_v(%r{/gems/|/lib/ruby/|\A<internal|bin/rspec|#{__FILE__}})
        message = ["#{error.class}: #{error.message.strip}", *places.first(5)].join("\n  ")
        record[:message] = message.dup.force_encoding("UTF-8").scrub[0, LONGEST_MESSAGE]
      end
      @results.write("#{JSON.generate(record)}\n")
    rescue StandardError
      nil
    end
  end

  module Configuration
    def files_to_run
      selection = CompoundRecording.selection
      selection ? super.select { |file| selection.key?(CompoundRecording.real_path(file)) } : super
    end

    def load_spec_files
      super.tap { CompoundRecording.name_examples }
    end

    # A run with a failure fails either way, and this way one failure hides no other example.
    def fail_fast
      nil
    end

    def fail_if_no_examples
      !CompoundRecording.selection && super
    end
  end

  module Filter
    def prune(examples)
      super.select { |example| CompoundRecording.selected?(example) }
    end
  end

  module Reporter
    def example_started(example)
      CompoundRecording.record(example, "started")
      super
    end

    def example_passed(example)
      CompoundRecording.record(example, "passed")
      super
    end

    def example_pending(example)
      CompoundRecording.record(example, "skipped")
      super
    end

    def example_failed(example)
      CompoundRecording.record(example, "failed", example.exception)
      super
    end

    def notify_non_example_exception(error, context)
      file = context[/while loading (.+?)(?:\.$| a (?:`exit`|`raise))/, 1]
      if file && CompoundRecording.outermost?
        CompoundRecording.write(CompoundRecording.real_path(file), "", "failed", error)
      end
      super
    end
  end
end

begin
  CompoundRecording.start if ENV["COMPOUND_INSIDE_RUNNER"].to_s.empty?
rescue StandardError
  nil # The specs run unrecorded.
end
