import java.io.BufferedReader;
import java.io.InputStreamReader;

// Logs each line of standard input, through the logger whose config is named, and then prints it.
public class Echo {
    public static void main(String[] args) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = in.readLine()) != null; ) {
            if (args[0].equals("log4j2.xml")) {
                org.apache.logging.log4j.LogManager.getLogger("app").info(line);
            } else {
                org.slf4j.LoggerFactory.getLogger("app").info(line);
            }
            System.out.println(line);
        }
    }
}
