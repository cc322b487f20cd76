package dev.synod.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.Synod;
import dev.synod.data.InputException;
import dev.synod.infer.DivergedException;
import dev.synod.report.TextTable;
import dev.synod.tensor.DeviceException;
import dev.synod.tensor.cuda.CudaSetupException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code synod} command. It exits 0 on success, 2 on bad usage or input, and otherwise 1. */
@Command(
    name = "synod",
    description = "Mixtures of experts and Bayesian model averaging on your tables.",
    footer = {"%nExample:", "  synod compare train.csv --target y --test test.csv"},
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    subcommands = {
      CompareCommand.class,
      FitCommand.class,
      PredictCommand.class,
      ForecastCommand.class,
      EvaluateCommand.class,
      DescribeCommand.class,
      ReproduceCommand.class,
      BenchCommand.class,
      SetupCommand.class,
      DoctorCommand.class,
      CompletionCommand.class
    })
public final class Main {
  private static final int FAILURE = 1;
  private static final int BAD_INPUT = 2;

  Main() {}

  public static void main(String[] args) {
    boolean verbose = Arrays.asList(args).contains("--verbose");
    System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", verbose ? "info" : "off");
    System.setProperty("java.awt.headless", "true"); // even if DISPLAY names one that is gone
    PrintWriter out = new PrintWriter(new StandardOutput(), false, UTF_8);
    PrintWriter err = new PrintWriter(System.err, true, UTF_8);
    System.exit(run(out, err, args));
  }

  static int run(PrintWriter out, PrintWriter err, String... args) {
    return run(new Main(), out, err, args);
  }

  /** Runs one of the subcommands of {@code commands}, and gives the exit status. */
  public static int run(Object commands, PrintWriter out, PrintWriter err, String... args) {
    boolean verbose = Arrays.asList(args).contains("--verbose");
    CommandLine line =
        new CommandLine(commands)
            .setOut(out)
            .setErr(err)
            .setExpandAtFiles(false)
            .setOverwrittenOptionsAllowed(true)
            .setUsageHelpWidth(100)
            .setUsageHelpLongOptionsMaxWidth(26)
            .setParameterExceptionHandler((e, ignored) -> misuse(err, e))
            .setExecutionExceptionHandler((e, command, parsed) -> fail(err, e, verbose));
    if (args.length == 0) {
      line.usage(err);
      return BAD_INPUT;
    }
    int status;
    try {
      status = line.execute(args);
    } catch (OutOfMemoryError | LinkageError e) {
      status = fail(err, e, verbose);
    }
    if (out.checkError() && status == 0) {
      err.println("synod: standard output could not be written");
      return FAILURE;
    }
    return status;
  }

  private static int misuse(PrintWriter err, ParameterException e) {
    String hint = "see '" + e.getCommandLine().getCommandSpec().qualifiedName() + " --help'";
    if (e instanceof UnmatchedArgumentException unmatched) {
      String word = unmatched.getUnmatched().get(0).replaceFirst("=.*", "");
      CommandLine command = e.getCommandLine();
      Set<String> known =
          word.startsWith("-")
              ? command.getCommandSpec().optionsMap().keySet()
              : command.getSubcommands().keySet();
      hint = InputException.nearest(word, known).map(n -> "did you mean '" + n + "'?").orElse(hint);
    }
    err.println("synod: " + TextTable.oneLine(e.getMessage() + "; " + hint));
    return BAD_INPUT;
  }

  private static int fail(PrintWriter err, Throwable e, boolean verbose) {
    if (e instanceof OutputLost) {
      return 0; // and run reports it
    }
    boolean badInput =
        e instanceof InputException
            || e instanceof DeviceException
            || e instanceof CudaSetupException;
    String message = e + " (--verbose shows where)";
    if (badInput
        || e instanceof DivergedException
        || e instanceof FailedCheck
        || e instanceof UncheckedIOException) {
      message = String.valueOf(e.getMessage());
    } else if (e instanceof OutOfMemoryError) {
      message = "out of memory; allow more with, for example, SYNOD_JAVA_OPTS=-Xmx16g";
    }
    err.println("synod: " + TextTable.oneLine(message));
    if (verbose) {
      e.printStackTrace(err);
    }
    return badInput ? BAD_INPUT : FAILURE;
  }

  /** Ends a command whose results can no longer be written. */
  static final class OutputLost extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  /**
   * Ends the process quietly, as the signal would, once a reader such as {@code head} has had
   * enough.
   */
  private static final class StandardOutput extends FileOutputStream {
    private static final int BROKEN_PIPE = 141;

    StandardOutput() {
      super(FileDescriptor.out);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      try {
        super.write(bytes, offset, length);
      } catch (IOException e) {
        if ("Broken pipe".equals(e.getMessage())) {
          Runtime.getRuntime().halt(BROKEN_PIPE);
        }
        throw e;
      }
    }
  }

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"synod " + Synod.version()};
    }
  }
}
