<?php
// Every PHP that a check starts runs this first. It asks PHPUnit for a JUnit report.

namespace CompoundRecording;

/** The value of an option, written with an equals sign or without. */
function option(array $words, array $names)
{
    foreach ($words as $index => $word) {
        $parts = explode('=', $word, 2);
        if (in_array($parts[0], $names, true)) {
            return $parts[1] ?? $words[$index + 1] ?? null;
        }
    }
    return null;
}

/** PHPUnit writes only one JUnit report, so if the user asks for one, that one is read. */
function users_report(array $words)
{
    $place = option($words, ['-c', '--configuration']) ?? '.';
    $files = [$place, "$place/phpunit.xml", "$place/phpunit.dist.xml", "$place/phpunit.xml.dist"];
    $file = current(array_filter($files, 'is_file'));
    $settings = $file ? preg_replace('/<!--.*?-->/s', '', file_get_contents($file)) : '';
    $configured = null;
    if (preg_match('/<(?:junit|log(?=[^>]*"junit"))\s[^>]*?(?:outputFile|target)="([^"]+)"/', $settings, $found)) {
        $configured = $found[1][0] === '/' ? $found[1] : dirname($file) . "/$found[1]";
    }
    $report = option($words, ['--log-junit']) ?? $configured;
    return $report && $report[0] !== '/' ? getcwd() . "/$report" : $report;
}

/** Matches the wanted methods, or the class of a file that is wanted whole. */
function filter(array $selection): string
{
    $patterns = [];
    foreach ($selection as $file => $names) {
        foreach (substr($file, -4) === '.php' ? $names : [] as $name) {
            $patterns[] = preg_quote($name ? explode(' ', $name)[0] : basename($file, '.php'), '/');
        }
    }
    return $patterns ? '/\b(?:' . implode('|', array_unique($patterns)) . ')\b/' : '';
}

/** With no report, PHPUnit ended while it loaded the last of the test files. */
function record_load_failure(string $folder)
{
    $files = preg_grep('/^(?!.*\/(?:vendor|PHPUnit)\/).*Test\.php$/', get_included_files());
    $error = error_get_last();
    if ($files && $error && $error['type'] & (E_ERROR | E_PARSE | E_COMPILE_ERROR)) {
        $kind = $error['type'] === E_PARSE ? 'Parse error: ' : '';
        $record = ['file' => end($files), 'name' => '', 'outcome' => 'failed'];
        $record += ['message' => $kind . substr($error['message'], 0, 8000), 'selectable' => true];
        $line = json_encode($record, JSON_INVALID_UTF8_SUBSTITUTE);
        @file_put_contents("$folder/" . getmypid() . '.jsonl', "$line\n");
    }
}

function start(string $folder)
{
    $words = $_SERVER['argv'];
    $report = "$folder/phpunit-" . getmypid() . '.xml';
    $own = users_report($words);
    $added = $own ? [] : ['--log-junit', $report];
    $selection = json_decode(file_get_contents("$folder/selection.json"), true);
    if ($selection !== null && option($words, ['--filter']) === null) {
        if (!filter($selection)) {
            exit(0);
        }
        array_push($added, '--filter', filter($selection));
    }
    array_splice($words, 1, 0, $added);
    $GLOBALS['argv'] = $_SERVER['argv'] = $words;
    $GLOBALS['argc'] = $_SERVER['argc'] = count($words);
    putenv('COMPOUND_INSIDE_RUNNER=1');
    $_ENV['COMPOUND_INSIDE_RUNNER'] = $_SERVER['COMPOUND_INSIDE_RUNNER'] = '1';
    $started = time();
    register_shutdown_function(function () use ($folder, $own, $report, $started) {
        clearstatcache();
        if ($own && is_file($own) && filemtime($own) >= $started) {
            copy($own, $report);
        }
        if (!is_file($report) || !filesize($report)) {
            record_load_failure($folder);
        }
    });
}

/** The file that the user's own settings prepend, which this one has displaced. */
function displaced_file(): string
{
    $found = '';
    foreach (array_merge([php_ini_loaded_file()], explode(',', (string) php_ini_scanned_files())) as $file) {
        $settings = is_file(trim((string) $file)) ? @parse_ini_file(trim($file)) : [];
        $prepended = $settings['auto_prepend_file'] ?? __FILE__;
        $found = basename($prepended) === basename(__FILE__) ? $found : $prepended;
    }
    return $found;
}

if (
    preg_match('/^phpunit(-[\d.]+)?(\.phar)?$/', basename($_SERVER['argv'][0] ?? ''))
    && !getenv('COMPOUND_INSIDE_RUNNER')
    && is_file(getenv('COMPOUND_RECORDING') . '/selection.json')
) {
    start(getenv('COMPOUND_RECORDING'));
}
if (displaced_file()) {
    require displaced_file();
}
